"""The things that the player can show."""
