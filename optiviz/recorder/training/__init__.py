"""Follows a torch training loop from outside. It is imported only once the script has imported torch."""
