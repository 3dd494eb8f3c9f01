"""Surfaces, networks and data."""
