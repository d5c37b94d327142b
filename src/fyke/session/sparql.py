"""The queries and the rules over triples of a rule set, and their place in its program."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from fyke.ingress import Source
from fyke.io.rdf.background import default_triples
from fyke.languages.sources import decoded
from fyke.languages.texts import read_rules
from fyke.model.errors import RuleError, Span
from fyke.model.rules import Program
from fyke.model.views import GRAPH, PACKET, Row

if TYPE_CHECKING:
    from fyke.languages.sparql import ParsedQuery, RuleFile


@dataclass(frozen=True, slots=True)
class Sparql:
    queries: "tuple[ParsedQuery, ...]" = ()
    rule_files: "tuple[RuleFile, ...]" = ()
    entail: str | None = None
    shows_inferences: bool = True
    paths: frozenset[str] = frozenset()
    """Those of its files, so that one that is named twice counts once."""

    def with_file(self, path: str) -> "Sparql":
        from fyke.languages import sparql

        if (real := os.path.realpath(path)) in self.paths:
            return self
        known = replace(self, paths=self.paths | {real})
        if path.lower().endswith(".rules"):
            return replace(known, rule_files=(*self.rule_files, sparql.parse_rules(path)))
        return known.with_query(sparql.parse_query(text_in(path), Path(path).stem, path), path)

    def with_query(self, query: "ParsedQuery", path: str = "") -> "Sparql":
        if any(each.name == query.name for each in self.queries):
            raise RuleError(
                f"another query is named {query.name!r}, and the name is the type of its records; "
                "rename one",
                Span(path),
            )
        return replace(self, queries=(*self.queries, query))

    def joined(self, other: "Sparql") -> "Sparql":
        both = replace(
            self,
            rule_files=self.rule_files + other.rule_files,
            entail=self.entail or other.entail,
            paths=self.paths | other.paths,
        )
        for query in other.queries:
            both = both.with_query(query)
        return both

    def check(self, query: "ParsedQuery") -> None:
        """Raises RuleError if it could not run under these rules, whatever the other queries."""
        from fyke.languages.sparql import lower

        lower([query], self.rule_files, self.entail, tuple, shows_inferences=False)

    def added_to(self, program: Program, facts: Sequence[Source]) -> tuple[Program, bool]:
        """The program with the views, and whether it would be the same for any other facts."""
        from fyke.languages.sparql import lower
        from fyke.session.feeds import with_feeds

        if own := program.types.get(PACKET.name):
            raise RuleError(
                f"{PACKET.name} is the type of the records that bring triples, in a run with "
                "queries or rules over them; give this type another name",
                own.span,
            )
        asked: list[bool] = []

        def ontology() -> Iterable[Row]:
            asked.append(True)
            return default_triples(facts)

        views = lower(self.queries, self.rule_files, self.entail, ontology, self.shows_inferences)
        reasoning = " ".join([str(self.entail), *sorted(e.digest for e in self.rule_files)])
        outlets = (replace(e, fingerprint=f"{e.fingerprint} {reasoning}") for e in views.outlets)
        views = replace(views, outlets=tuple(outlets))
        types = program.types | {each.name: each for each in (PACKET, GRAPH)}
        return replace(program, types=types, views=with_feeds(views, program)), not asked


def text_in(path: str) -> str:
    """Of a query's file."""
    try:
        return decoded(read_rules(path))
    except OSError as error:
        raise RuleError(f"cannot be read: {error.strerror}", Span(path)) from None
