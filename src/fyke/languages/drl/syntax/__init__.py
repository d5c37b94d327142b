"""DRL text in, syntax tree out. Nothing here knows what a name means."""

from fyke.languages.drl.syntax.grammar.literals import milliseconds
from fyke.languages.drl.syntax.parser import (
    parse,
    parse_block,
    parse_expression,
    parse_file,
    parse_files,
)

__all__ = ["milliseconds", "parse", "parse_block", "parse_expression", "parse_file", "parse_files"]
