"""Every operation, by family. Python, the command and HTTP all reach them through `run`."""
