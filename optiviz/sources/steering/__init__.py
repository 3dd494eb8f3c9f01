"""The player's end of the control of a recorded script."""
