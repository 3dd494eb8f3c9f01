"""Arrays in, cells out."""
