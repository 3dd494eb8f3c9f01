"""Data sets: bundled, given as arrays, or read from tables."""
