"""The RETE runtime."""
