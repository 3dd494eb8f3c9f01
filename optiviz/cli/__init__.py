"""Commands and their shared options."""
