"""Everyday tools."""
