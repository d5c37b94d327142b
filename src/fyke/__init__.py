"""A rule engine for event streams."""
