"""What can fail, and what causes what, as data. The engine that applies it is tracelens.diagnosis."""
