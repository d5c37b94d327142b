"""Makes up short inputs from the rules' own constants and time bounds.

A *scene* is some facts that are meant to make one rule fire, or just fail to. Nothing here has to
be right: a poor scene only covers less, and the report says which rules never fired.
"""
