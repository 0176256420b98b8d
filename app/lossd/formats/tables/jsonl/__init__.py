"""JSON Lines: an object for each row."""
