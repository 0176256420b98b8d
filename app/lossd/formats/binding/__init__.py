"""From a file's columns and the query to the values that a schema takes, for every format."""
