"""Compares two rule sets on files and tables. Each reads them by its own declarations."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from tempfile import TemporaryDirectory

from fyke.analysis.diff import Diff, Outcome, compared
from fyke.ingress import Ingress, Source
from fyke.ingress.catalogue import Catalogue
from fyke.io.rdf.background import is_background
from fyke.io.sources import STDIN, expanded, file_size, is_resident
from fyke.languages.python import record_of, type_name_of
from fyke.model.errors import UsageError
from fyke.session.comparing.sides import both, engine_for
from fyke.session.options import Options
from fyke.session.records import name_of
from fyke.session.ruleset import RuleSet, plan_of
from fyke.session.sources import Inputs, sources_of


def on_sources(
    old: RuleSet,
    new: RuleSet,
    sources: Sequence[Source],
    facts: Sequence[Source],
    options: Options,
    drain: bool,
    examples: int,
) -> Diff:
    def run(rules: RuleSet) -> Outcome:
        other, outcome = new if rules is old else old, Outcome()
        own, reference = (_share(kept(each), rules, other) for each in (sources, facts))
        network = plan_of(rules, options.revise_within, reference).network
        expected = Ingress.estimate([*reference, *own])
        with engine_for(outcome, rules, network, options, expected) as engine:
            deque(engine.run(own, reference, drain), 0)
        return outcome

    with repeatable(options) as kept:
        return compared(*both(run, old, new), examples)


def shared_sources(rules: tuple[RuleSet, RuleSet], inputs: Inputs | None) -> list[Source]:
    """A type may be named by a class of either rule set."""

    def name(kind: type | str) -> str:
        with suppress(UsageError):
            return name_of(rules[0], plan_of(rules[0]).program, kind)
        return name_of(rules[1], plan_of(rules[1]).program, kind)

    return sources_of(name, inputs)


@contextmanager
def repeatable(options: Options) -> Iterator[Callable[[Iterable[Source]], list[Source]]]:
    """Gives what makes sources readable twice. What can be read only once is copied."""
    if options.follow:
        raise UsageError("--follow never ends; compare on the files as they are")
    copies: dict[object, object] = {}

    def kept(source: Source) -> Source:
        if source.url:
            raise UsageError(
                "a live source never ends; keep it with `fyke run --store`, and compare on that"
            )
        if (key := source.path or id(source.data)) not in copies:
            copies[key] = _lasting(source, os.path.join(folder, str(len(copies))))
        return replace(source, data=copies[key])

    with TemporaryDirectory(prefix="fyke-diff-") as folder:
        yield lambda sources: list(map(kept, expanded(sources)))


def _lasting(source: Source, folder: str) -> object:
    data, path = source.data, source.path
    if path is not None and (path == STDIN or file_size(path) is None):
        os.mkdir(folder)
        copy = os.path.join(folder, "stdin" if path == STDIN else os.path.basename(path))
        given = open(os.dup(0) if path == STDIN else path, "rb")  # noqa: SIM115
        with given, open(copy, "wb") as file:
            shutil.copyfileobj(given, file)
        return copy
    if path is not None or is_resident(data) or is_background(source):
        return data
    if hasattr(data, "__arrow_c_stream__"):
        import pyarrow as pa

        return pa.table(data)
    return list(data) if isinstance(data, Iterator) else data


def _share(sources: Iterable[Source], rules: RuleSet, other: RuleSet) -> list[Source]:
    """Less what only the other rules know, as input for a rule that is new or gone."""
    own, others = (Catalogue(plan_of(each).program) for each in (rules, other))

    def knows(catalogue: Catalogue, source: Source) -> bool:
        if source.type is None:
            return catalogue.reads_triples or not is_background(source)
        return catalogue.reads_any or source.type in catalogue.types

    def row(item: object) -> object:
        """An object of a class that only the others declare is read by its fields."""
        if not isinstance(item, Mapping) and not _declares(rules, item) and _declares(other, item):
            name, fields = record_of(other, item)
            return {"@type": name, **fields}
        return item

    return [
        replace(each, data=list(map(row, each.data)))
        if isinstance(each.data, list | tuple)
        else each
        for each in sources
        if knows(own, each) or not knows(others, each)
    ]


def _declares(rules: RuleSet, item: object) -> bool:
    try:
        type_name_of(rules, type(item))
    except UsageError:
        return False
    return True
