"""The parser's entry points. Each finds every error that the text has.

The parser is written by hand, not with lark: no word of DRL is reserved, a line break may stand
for a semicolon, telling a cast or a declaration from an expression takes unbounded look-ahead, and
parsing must go on after an error. That would need lark's Earley parser, which is far slower and
stops at the first error.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from fyke.languages.drl.syntax.declarations import File
from fyke.languages.drl.syntax.errors import BrokenRules
from fyke.languages.drl.syntax.expressions import Expression
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.expressions import expression
from fyke.languages.drl.syntax.grammar.files import whole_file
from fyke.languages.drl.syntax.grammar.recovery import shallow
from fyke.languages.drl.syntax.grammar.statements import statements
from fyke.languages.drl.syntax.source import Node
from fyke.languages.drl.syntax.statements import Block
from fyke.languages.errors import RuleErrors
from fyke.languages.sources import decoded, source_of
from fyke.languages.texts import read_rules
from fyke.model.errors import RuleError, Span

N = TypeVar("N", bound=Node)


def parse(text: str, file: str = "<drl>") -> File:
    return _parsed(whole_file, text, file, "java")


def parse_file(path: str | os.PathLike[str]) -> File:
    file = os.fspath(path)
    try:
        data = read_rules(file)
    except OSError as error:
        raise RuleError(f"cannot be read: {error.strerror}", Span(file)) from error
    return parse(decoded(data), file)


def parse_files(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[File], list[RuleError]]:
    """The files less their broken rules, and the errors of those.

    If anything else is broken, checking the rest would give false errors, so they are raised.
    """
    files: list[File] = []
    errors: list[RuleError] = []
    for path in paths:
        try:
            files.append(parse_file(path))
        except RuleError as error:
            errors.append(error)
            files += [error.rest] if isinstance(error, BrokenRules) else []
    if not all(isinstance(each, BrokenRules) for each in errors):
        raise RuleErrors(errors)
    return _without_orphans(files) if errors else files, errors


def _without_orphans(files: list[File]) -> list[File]:
    """Leaves out the rules that extend one that is not there."""
    parents = {None, *(rule.name for file in files for rule in file.rules)}
    if all(rule.extends in parents for file in files for rule in file.rules):
        return files
    return _without_orphans(
        [replace(f, rules=tuple(r for r in f.rules if r.extends in parents)) for f in files]
    )


def parse_expression(text: str, dialect: str = "java") -> Expression:
    """One expression of the dialect `java`, `mvel` or `constraint`."""
    return _parsed(lambda c: shallow(c, expression), text, "<expression>", dialect)


def parse_block(text: str, dialect: str = "java") -> Block:
    """Statements, as between `then` and `end`."""
    return _parsed(lambda c: shallow(c, statements), text, "<statements>", dialect)


def _parsed(read: Callable[[Cursor], N], text: str, file: str, dialect: str) -> N:
    source = source_of(text, file)
    if (zero := source.text.find("\0")) >= 0:
        problem = "this is not a text file: it holds a zero byte"
        raise RuleErrors([RuleError(problem, source.span(zero, zero + 1))])
    c = Cursor(source, dialect)
    try:
        node = read(c)
        if c.token:
            raise c.expected("nothing more")
    except BrokenRules:
        raise
    except RuleError as error:
        c.report(error)
    if c.errors:
        raise RuleErrors(c.errors)
    return node
