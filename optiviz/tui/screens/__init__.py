"""The picker, the player and the maps."""
