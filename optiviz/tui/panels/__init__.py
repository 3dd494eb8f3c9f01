"""What each panel of the player draws."""
