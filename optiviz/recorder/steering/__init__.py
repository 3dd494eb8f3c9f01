"""Lets a player pause the script, change its updates and restore its weights. Start at `steering.py`.

The player imports `address`, `changes`, `conditions` and `link`, which need no torch.
"""
