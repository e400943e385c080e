"""Reads each file into streams, and keeps the columns that say where and when each row is."""
