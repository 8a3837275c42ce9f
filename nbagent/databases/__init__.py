"""Databases: SQLite and DuckDB files, and SQLAlchemy engines."""
