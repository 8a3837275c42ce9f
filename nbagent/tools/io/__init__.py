"""Tools for files and programs."""
