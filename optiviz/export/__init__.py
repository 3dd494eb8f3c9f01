"""Pictures, tables and scripts for others to see."""
