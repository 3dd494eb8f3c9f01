"""Networks, their activations and their losses."""
