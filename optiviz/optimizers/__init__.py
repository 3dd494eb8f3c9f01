"""Update rules, schedules and the torch adapter."""
