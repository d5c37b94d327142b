"""Reads a `.rules` file, and those that it includes. Nothing is fetched."""

import os
import re
from hashlib import blake2b
from urllib.parse import unquote

from fyke.languages.errors import RuleErrors
from fyke.languages.sources import decoded, source_of
from fyke.languages.sparql.reasoning.lowering import lowered
from fyke.languages.sparql.reasoning.rules import RuleFile, TripleRule
from fyke.languages.sparql.reasoning.syntax import Include, Parser, Written
from fyke.languages.texts import can_include, read_rules
from fyke.model.errors import RuleError, Span

_REGIMES = {"rdfs": "rdfs", "owl": "owl-rl"}
_DEEPEST = 64


def parse_rules(path: str) -> RuleFile:
    """Raises RuleErrors."""
    reading = _Reading()
    reading.read(path, Span(path), 0)
    if reading.errors:
        raise RuleErrors(reading.errors)
    return RuleFile(tuple(reading.rules), frozenset(reading.regimes), reading.digest.hexdigest())


class _Reading:
    def __init__(self) -> None:
        self.rules: list[TripleRule] = []
        self.regimes: set[str] = set()
        self.errors: list[RuleError] = []
        self.digest = blake2b(digest_size=16)
        self._seen: set[str] = set()

    def read(self, path: str, named_at: Span, depth: int) -> None:
        """A file counts once, however often it is included."""
        if (real := os.path.realpath(path)) in self._seen:
            return
        self._seen.add(real)
        try:
            source = source_of(decoded(read_rules(path)), path)
            for statement in Parser(source).statements():
                self._take(statement, depth)
        except OSError as error:
            self.errors.append(RuleError(f"cannot read {path}: {error.strerror}", named_at))
        except RuleError as error:
            self.errors.append(error)

    def _take(self, statement: Written | Include, depth: int) -> None:
        try:
            if isinstance(statement, Written):
                self.rules += lowered(statement)
                sides = [[(e.name, e.terms) for e in s] for s in (statement.heads, statement.body)]
                self.digest.update(ascii(sides).encode())
            elif regime := _REGIMES.get(statement.target.lower()):
                self.regimes.add(regime)
            elif depth == _DEEPEST:
                raise RuleError(f"includes are nested more than {_DEEPEST} deep", statement.span)
            else:
                self.read(_included(statement), statement.span, depth + 1)
        except RuleError as error:
            self.errors.append(error)


def _included(include: Include) -> str:
    """It is sought beside the file that names it, and then in the working directory."""
    target, span = include
    if local := re.fullmatch(r"file:(?://(?:localhost)?(?=/)|(?!//))(.*)", target):
        target = unquote(local[1])
    elif re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+:|//", target):
        message = f"@include fetches nothing; save <{target}> as a file, and include that"
        raise RuleError(message, span)
    for path in (os.path.join(os.path.dirname(span.file), target), target):
        if can_include(path):
            return path
    raise RuleError(f"there is no file {target!r}; @include takes a file, <RDFS> or <OWL>", span)
