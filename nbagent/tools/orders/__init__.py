"""Leading a small model through the steps of a prompt."""
