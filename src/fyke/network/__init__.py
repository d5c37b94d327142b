"""The RETE network as immutable data, and its mapping to the DRESS network."""
