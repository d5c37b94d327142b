"""What productions know between two steps, as one part of JSON. docs/checkpoints.md has the format.

A setter with no `modify` leaves matches that the objects no longer explain. So the memories and the
matches are stored as they are, by rule and by place in the rule, and no test or consequence runs to
bring them back. Each node writes and reads its own tokens.
"""
