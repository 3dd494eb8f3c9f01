"""Runs by torch optimizers, or of users' models."""
