"""Epochs and batches, and networks on NumPy."""
