"""What a request may hold: arrays, labels, names and weights, and the role of each field."""
