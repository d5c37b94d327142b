"""Rules written in Python. A rule's function runs once, on stand-ins; its source is never parsed.

Whatever can be wrong with a rule is found then, and raised as a RuleError at the user's own line.
"""

from fyke.languages.python.definitions import (
    Definitions,
    merge,
    program_of,
    query_name_of,
    record_of,
    type_name_of,
)
from fyke.languages.python.loading import load_file
from fyke.languages.python.query import Query
from fyke.languages.python.rule import Rule
from fyke.languages.python.window import Window

__all__ = [
    "Definitions",
    "Query",
    "Rule",
    "Window",
    "load_file",
    "merge",
    "program_of",
    "query_name_of",
    "record_of",
    "type_name_of",
]
