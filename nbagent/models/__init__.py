"""Finding, fetching and running local models."""
