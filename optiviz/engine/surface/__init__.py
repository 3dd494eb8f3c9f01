"""Rules on a surface, in floats or in batches."""
