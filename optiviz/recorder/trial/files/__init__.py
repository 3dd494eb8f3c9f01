"""Keeps a trial from the files of real runs. Its checkpoints, and whatever it would replace, go to its own folder."""
