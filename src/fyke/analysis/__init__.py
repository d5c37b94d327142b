"""Says what a network will do, what in it may surprise, and what it has done."""
