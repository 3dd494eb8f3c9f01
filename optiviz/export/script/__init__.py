"""A scenario as a Python script that needs no optiviz."""
