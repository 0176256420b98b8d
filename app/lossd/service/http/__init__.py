"""HTTP: routing, admission, problems, metrics and the spec."""
