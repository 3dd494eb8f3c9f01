"""Torch optimizers, whoever wrote them, behind one interface."""
