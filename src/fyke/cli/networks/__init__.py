"""What the commands do when they are given a network file in the place of rules."""
