"""Summaries of records that merge, and that stay small however many records they cover."""
