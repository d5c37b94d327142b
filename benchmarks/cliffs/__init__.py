"""Hard cases, each beside an easy neighbour. docs/cliffs.md has the method."""
