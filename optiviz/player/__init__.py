"""What the user has open, and how it is shown, with no terminal in sight."""
