"""Finds and words the mistakes in a scenario."""
