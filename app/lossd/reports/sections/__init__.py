"""The parts of a report, one a module."""
