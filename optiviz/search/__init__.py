"""Sweeps and tuning: many runs with other settings."""
