"""The `lossd` command."""
