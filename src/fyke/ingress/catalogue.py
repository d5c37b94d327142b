"""What ingress needs to know of a program's types: which are read, and which columns fill them."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from fyke.ingress.guard import Guard
from fyke.ingress.triples import RECORD
from fyke.io.records import ENVELOPE, Wanted, plain_name
from fyke.model import types as t
from fyke.model.dependencies import matched_types
from fyke.model.errors import UsageError, suggestion
from fyke.model.queries import queried_types
from fyke.model.rejects import REJECT
from fyke.model.rules import Emit, Insert, Program
from fyke.model.types import FactType, Field, Type
from fyke.model.views import GRAPH, PACKET

ANY_TYPE = "Object"
"""If productions match this type, they see the records of types that nothing names, too."""


class Catalogue:
    def __init__(self, program: Program) -> None:
        self.types = {name: kind for name, kind in program.types.items() if kind.declared}
        self.reads_triples = program.views is not None
        self._written = dict(self.types)
        """The types as records have them."""
        if self.reads_triples:
            self._written[PACKET.name] = RECORD
            del self._written[GRAPH.name]
        self.read = {each.type for rule in program.rules for each in rule.all_patterns()}
        # Input can replace, by its key, a fact that a rule made, and that shows in the output.
        self.read |= {
            each.type.name
            for rule in program.rules
            for each in rule.consequences
            if isinstance(each, Emit | Insert) and each.type.key
        }
        matched = matched_types(program)
        self.read |= matched | queried_types(program) | program.kept
        self.read |= {PACKET.name, GRAPH.name} if program.views else set()
        self.exact = {n for n in matched if any(f.type is t.DECIMAL for f in self.types[n].fields)}
        """The types whose decimals productions see, and with them how many places each has."""
        self.open = {name for name in self.read if self.types[name].open}
        timings = {name: self.types[name].timing for name in self.read}
        self.clocked = {name for name, timing in timings.items() if timing and timing.clocked}
        self.reads_any = ANY_TYPE in self.read and self.types[ANY_TYPE].open
        self.reads_rejects = REJECT.name in self.read and self.types[REJECT.name] == REJECT
        self._all_are_events = any(kind.queued for kind in self.types.values())
        self.warned: set[str] = set()
        """The types whose input has had a warning. Each gets one."""
        self.takes_objects = program.objects is not None
        self.numeric = {
            name
            for kind in self.types.values()
            for field in kind.fields
            if field.type in t.NUMBERS
            for name in _plain_names(kind, field)
        }

    def check(self, name: str | None) -> None:
        if name is not None and name not in self._written and not self.reads_any:
            raise UsageError(f"no type is declared as {name!r}; {suggestion(name, self._written)}")

    def kind_of(self, name: str) -> FactType | None:
        """In ETALIS any name is an event, so one that no rule mentions still moves the clock."""
        if name in self.types or self.reads_any or not self._all_are_events:
            return self._written.get(name)
        return FactType(name, (), t.Timing())

    def known_as(self, name: str) -> str:
        """Productions know a type without its package."""
        simple = name.rpartition(".")[2]
        qualified = self.takes_objects and name not in self.types and simple in self.types
        return simple if qualified else name

    def wanted(self, name: str | None, guard: Guard) -> Wanted:
        """For a source of this type, or of any."""
        kinds = [self._written[name]] if name in self._written else list(self._written.values())
        names = {each for kind in kinds for f in kind.fields for each in _plain_names(kind, f)}
        names |= {plain_name(column) for kind in kinds for _, column in kind.columns}
        return Wanted(
            frozenset(names),
            frozenset(self._written),
            {kind.name: kind.line for kind in kinds if kind.line},
            any(t.DECIMAL in _leaves(f.type) for kind in self.types.values() for f in kind.fields),
            guard.max_record_size,
            guard.max_depth,
            name,
            tuple(re.findall(r"([^\s,:<>{}]+)>?\s*(?:,|$)", guard.record or "")),
            guard.schema,
            guard.sheet,
            self.reads_triples,
            _arities(self._written[name]) if name in self._written else range(0),
        )


def columns_for(kind: FactType, field: Field, columns: Iterable[str]) -> list[str]:
    """The columns that could fill a field, the best first."""
    names = [each for each in (dict(kind.columns).get(field.name), field.name) if each is not None]
    return columns_named(names, columns)


def keys_for(record: t.Record, field: Field, keys: Collection[object]) -> list[str]:
    """The same for a field of a nested record. Other spellings count only if its own is absent."""
    names = [each for each in (field.alias, field.name) if each]
    if own := [each for each in names if each in keys]:
        return own
    taken = {name for each in record.fields for name in (each.alias, each.name)}
    spare = (each for each in keys if isinstance(each, str) and each not in taken)
    return columns_named(names, (each for each in spare if not each.startswith("@")))


def columns_named(names: Iterable[str], columns: Iterable[str]) -> list[str]:
    found, header = [], tuple(columns)
    for name in names:
        found += [each for each in header if each == name]
        found += _by_plain_name(header).get(plain_name(name), ())
    return list(dict.fromkeys(found))


@lru_cache(maxsize=1)
def _by_plain_name(columns: tuple[str, ...]) -> dict[str, list[str]]:
    """Each field of a type asks about the same columns in turn."""
    found: dict[str, list[str]] = {}
    for each in columns:
        if each not in ENVELOPE:
            found.setdefault(plain_name(each), []).append(each)
    return found


def is_positional(kind: FactType) -> bool:
    """Whether only ETALIS rules name it, so that its fields are `arg1`, `arg2` and so on."""
    numbered = all(f.name == f"arg{n}" and f.type is t.ANY for n, f in enumerate(kind.fields, 1))
    return numbered and (kind.queued or bool(kind.fields and not kind.is_event))


def _arities(kind: FactType) -> range:
    if not (kind.is_event and is_positional(kind)):
        return range(0)
    return range(sum(not each.optional for each in kind.fields), len(kind.fields) + 1)


def _plain_names(kind: FactType, field: Field) -> set[str]:
    return {plain_name(field.name), plain_name(dict(kind.columns).get(field.name, field.name))}


def _leaves(kind: Type) -> Iterator[Type]:
    if isinstance(kind, t.Record):
        for field in kind.fields:
            yield from _leaves(field.type)
    elif isinstance(kind, t.ListOf):
        yield from _leaves(kind.item)
    else:
        yield kind
