"""What happened in a run, whoever computed or recorded it."""
