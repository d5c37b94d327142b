"""Tells people what a network will do."""
