"""Clients of the service, with the functions and the answers of the library."""
