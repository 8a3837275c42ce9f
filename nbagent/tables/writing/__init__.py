"""Writing a table to a file: all of it or nothing."""
