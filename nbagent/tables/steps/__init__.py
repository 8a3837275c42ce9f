"""The transforms. Each is SQL that one engine or another runs, so that all give one result."""
