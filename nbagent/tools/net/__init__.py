"""Tools that reach other machines."""
