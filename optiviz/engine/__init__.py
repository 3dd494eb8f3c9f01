"""Stepping, history, rewinding, branching and sweeps, with no terminal in sight."""
