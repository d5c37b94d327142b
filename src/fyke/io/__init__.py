"""Formats: files and tables in, records out."""
