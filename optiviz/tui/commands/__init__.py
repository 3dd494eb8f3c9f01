"""What the actions of the player do."""
