"""Filters, the part of a bundle that they select, and what is new while following."""
