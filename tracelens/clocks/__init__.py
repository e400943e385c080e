"""Gives stamps their missing years, dates and zones, and reads the times that users type."""
