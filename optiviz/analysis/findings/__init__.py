"""Says what went wrong in a network's training, from its history alone."""
