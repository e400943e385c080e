"""SQL over what a bundle holds, with DuckDB."""
