"""One module a suite. Each has `run(plan)`, which yields its tables."""
