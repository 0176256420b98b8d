"""What lossd is measured against. Each service runs as `python -m MODULE PORT`."""
