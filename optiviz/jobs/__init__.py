"""Workers, and long work in slices."""
