"""The joining of lines into findings."""
