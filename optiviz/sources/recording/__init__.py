"""Reads what the recorder wrote. Nothing in a recording is trusted."""
