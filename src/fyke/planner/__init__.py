"""Turns the model into a network."""
