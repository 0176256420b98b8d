"""Whether a sample is distributed as a reference is, judged from their counts by bin."""
