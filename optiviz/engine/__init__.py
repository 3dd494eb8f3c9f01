"""Plans, and the stepping and replaying of them."""
