"""Maximum likelihood and MAP estimates."""
