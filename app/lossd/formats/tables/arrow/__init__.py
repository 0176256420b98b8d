"""Arrow IPC, as a body and as an answer."""
