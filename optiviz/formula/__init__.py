"""Parse, differentiate, evaluate and print arithmetic."""
