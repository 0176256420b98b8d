"""The REST service: HTTP, worker processes, settings and the report page."""
