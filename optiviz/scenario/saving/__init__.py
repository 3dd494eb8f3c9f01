"""Writes a scenario back into the text that it came from."""
