"""From the lines that signatures read, and the stacks, to findings."""
