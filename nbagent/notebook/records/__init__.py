"""Recorded runs: finding, replaying, keeping and correcting them."""
