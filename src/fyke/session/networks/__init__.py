"""Several rule sets that feed one another, as a network file describes them.

`reading` makes a `Topology` of the file, `wiring` holds that against the rules, and `engine` runs
it: each rule set is a `Member`, fed by its `Share` of the producers and by a `Relay` of results.
"""
