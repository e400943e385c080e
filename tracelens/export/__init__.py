"""The stable values of JSON and of the Python API."""
