"""Digests, ciphers and checks."""
