"""The batch runtime."""
