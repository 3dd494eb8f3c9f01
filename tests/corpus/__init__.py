"""Small training scripts, healthy or with one planted fault; the cases are model-labelled."""
