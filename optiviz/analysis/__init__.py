"""What a run's record means: explanations, verdicts and comparisons."""
