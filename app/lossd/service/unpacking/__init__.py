"""Read packed files in a child process, so that a bomb or a crash costs one request and no more."""
