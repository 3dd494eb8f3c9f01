"""Functions of one or two variables."""
