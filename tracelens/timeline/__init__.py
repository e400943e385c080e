"""All streams on one time axis: their merged order, positions in it, and lanes."""
