"""Looks closely at a few updates, for faults that no norm shows. It reports facts; the reader judges them."""
