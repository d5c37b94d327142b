"""Notices the types that rules wait for in vain: no record of them came, and no rule makes one."""

from collections.abc import Iterator, Sequence

from fyke.ingress import Steps
from fyke.ingress.catalogue import ANY_TYPE, Catalogue
from fyke.model.dependencies import ObjectFlows, fed_types
from fyke.model.prose import first_few
from fyke.model.rejects import REJECT
from fyke.model.rules import Emit, Insert, Program
from fyke.model.steps import Fact
from fyke.model.types import Value
from fyke.model.views import GRAPH, PACKET, Windowed
from fyke.session.running import Observer

_NAMES_SHOWN = 6


class Unfed(Observer):
    """Where in doubt, as when a consequence could insert anything, a type counts as fed."""

    def __init__(self, program: Program) -> None:
        self._program, flows = program, ObjectFlows(program)
        kinds = (program.types[name] for name in Catalogue(program).read)
        read = {each.name for each in kinds if not (each.partial or each.schedule)}
        # A pattern reads the subtypes of its type too, and any one of them feeds it.
        read -= {
            ANY_TYPE,
            REJECT.name,
            *(e for name in read for e in flows.family([name]) - {name}),
        }
        made = set(fed_types(program)).union(
            (each.name for each in program.queries),  # ETALIS lets input add to their answers.
            *(flows.family(each.effects.inserts) for each in program.productions),
            (
                each.type.name
                for rule in program.rules
                for each in rule.consequences
                if isinstance(each, Emit | Insert)
            ),
        )
        self._awaited = {name: flows.family([name]) for name in sorted(read)}
        self._strike(made)
        self._streams = set[str]()
        """Those that a window reads, and that no packet or query has had."""
        if views := program.views:
            windowed = {each.stream for each in views.views if isinstance(each, Windowed)}
            self._streams = windowed - {each.stream for each in views.outlets}

    def read(self, steps: Steps) -> None:
        if self._streams:
            self._streams.difference_update(_streams_in(steps))
        if not self._awaited:
            return
        if isinstance(steps, Sequence):
            self._strike({e.type for step in steps for e in step.changes if isinstance(e, Fact)})
        else:
            self._strike({each.type.name for each in steps.inserts if len(each.place)})

    def remarks(self, has_results: bool) -> Iterator[str]:
        """Each names what did not come, and how to give it."""
        program, names = self._program, list(self._awaited)
        if not (program.rules or program.productions or program.views):
            yield "rules, as the files define none; in Python, each needs @rules.rule above it"
        if program.views:  # Many a query needs only one of the two.
            names = [each for each in names if each not in (GRAPH.name, PACKET.name)]
            if self._streams and PACKET.name not in self._awaited and not has_results:
                some = first_few(sorted(self._streams), _NAMES_SHOWN)
                yield f"packets of the stream {some}; check its spelling in the query and the input"
            if GRAPH.name in self._awaited and not has_results:
                yield "the RDF background; give it with --facts FILE"
            if PACKET.name in self._awaited and not has_results:
                yield "packets of triples; give them with -i FILE"
        for flag, is_event in (("-i", True), ("--facts", False)):
            if own := [each for each in names if program.types[each].is_event == is_event]:
                some = first_few(own, _NAMES_SHOWN)
                yield f"{some}, which rules read; give records as in {flag} {own[0]}=FILE"

    def _strike(self, came: set[str]) -> None:
        self._awaited = {n: kin for n, kin in self._awaited.items() if kin.isdisjoint(came)}


def _streams_in(steps: Steps) -> Iterator[Value]:
    if isinstance(steps, Sequence):
        facts = (each for step in steps for each in step.changes if isinstance(each, Fact))
        yield from (each.values[0] for each in facts if each.type == PACKET.name)
        return
    for inserts in steps.inserts:
        if inserts.type.name == PACKET.name:
            yield from inserts.columns["stream"].unique().to_pylist()
