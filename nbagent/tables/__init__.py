"""Describing, querying and writing DataFrames."""
