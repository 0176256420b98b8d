"""Bytes to named arrays and back, one module a format."""
