"""Tools for numbers."""
