"""Event processing networks: rule sets that feed one another, as a network file describes them."""
