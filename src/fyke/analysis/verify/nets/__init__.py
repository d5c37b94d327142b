"""Checks the transformation from RETE to DRESS by reachability, as in chapter 5 of Chen's thesis.

The thesis counts tokens and argues by induction. Here tokens carry the facts of a bounded input,
so that a wrong test, key or lifetime shows too. Every end of the DRESS net must have output the
activations that the RETE net did (definition 5.1), and in its order (definition 5.6).
"""
