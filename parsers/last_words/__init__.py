"""Finds what a program said about its failure, by the form of its lines alone."""
