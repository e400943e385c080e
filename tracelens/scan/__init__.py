"""Passes over indexed text: the triggers of signatures, and search."""
