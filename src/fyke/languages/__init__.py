"""The front ends: each reads the rules of one language, and gives `fyke.model`'s `Program`.

None runs a rule. `sources`, `texts` and `errors` are what they share, and `xml` is for schemas.
"""
