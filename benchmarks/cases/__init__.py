"""What the suites ask of lossd, and what a user would call in its place."""
