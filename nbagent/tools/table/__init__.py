"""Tools that work on whole frames."""
