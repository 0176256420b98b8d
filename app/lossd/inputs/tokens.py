"""Rules for language models' scores."""

PLACEHOLDER = -9999.0
"""What OpenAI-style servers give as the log-probability of a token outside their top list."""
