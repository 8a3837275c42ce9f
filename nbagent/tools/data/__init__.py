"""Tools for structured data that is not yet a frame."""
