"""What is read from many records at once."""
