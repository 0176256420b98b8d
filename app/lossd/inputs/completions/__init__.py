"""Saved answers of OpenAI-style servers and of vLLM, as tokens with their top lists."""
