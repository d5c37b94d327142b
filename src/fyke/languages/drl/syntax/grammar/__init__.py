"""Recursive descent: a function for each construct, which reads it from a `Cursor`."""
