"""DRL's objects as JSON, for checkpoints. docs/checkpoints.md has the format.

Only classes that the library or the rule set knows are ever made, and no constructor is called.
"""
