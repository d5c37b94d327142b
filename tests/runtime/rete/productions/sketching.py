"""Productions written by hand, over objects with the fields `n` (a name), `k` and `v`."""

from dataclasses import dataclass
from functools import cache
from operator import attrgetter

from fyke.model.objects import Effects, ObjectModel, ObjectType
from fyke.model.productions import Accumulate, Branch, Code, Key, Match, Production, Quantified
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.types import ANY, INT, FactType, Field, Timing
from fyke.planner import plan
from fyke.runtime.rete import ReteRuntime

FIELDS = (Field("n", ANY), Field("k", INT), Field("v", INT))
TYPES = {name: FactType(name, FIELDS) for name in ("A", "B", "C", "Order", "Out")}
TYPES |= {name: FactType(name, FIELDS, Timing("v")) for name in "EFG"}
EXPIRES = {"G": 7}


@dataclass(eq=False)
class Thing:
    type: str
    n: object = None
    k: int = 0
    v: int = 0


def _kind(name):
    return ObjectType(
        name,
        make=lambda fact: Thing(name, *fact.values),
        snapshot=lambda thing: (TYPES[name], (thing.n, thing.k, thing.v)),
        is_event=TYPES[name].is_event,
        expires=EXPIRES.get(name),
    )


KINDS = {name: _kind(name) for name in TYPES}
OBJECTS = ObjectModel(
    KINDS,
    lambda thing: KINDS[thing.type],
    lambda value: (value.type, value.n, value.k) if isinstance(value, Thing) else value,
    lambda value: value.n if isinstance(value, Thing) else value,
)


@cache
def field(name):
    return Code(attrgetter(name), name)


def keyed(kind, slot, own="k", other="k", **more):
    """Its field `own` equals the field `other` of the fact in `slot`."""
    return Match(kind, key=Key(field(own), Code(lambda row: getattr(row[slot], other))), **more)


def no(*elements):
    return Quantified(True, (elements,))


def some(*elements):
    return Quantified(False, (elements,))


class Listing:
    def __init__(self, row):
        self.values = []

    def add(self, value):
        self.values.append(value)

    def remove(self, value):
        self.values.remove(value)
        return True

    def result(self):
        return Thing("Sum", tuple(sorted(self.values)), len(self.values), sum(self.values))


def total(*elements):
    """Over the field `v` of the last slot."""
    return Accumulate((Branch(elements, Code(lambda row: row[-1].v)),), Code(Listing))


def effects(inserts="Out", modifies="", deletes="", **flags):
    names = (frozenset(each.split()) for each in (inserts, modifies, deletes))
    return Effects(*names, **{"logical": False, "halts": False, "unannounced": False} | flags)


def names_in(row):
    return " ".join(str(each.n) for each in row if isinstance(each, Thing))


def logging(name, *elements, then=None, **more):
    """Inserts an `Out` with its name and those of its facts."""

    def consequence(row, do):
        do.insert(Thing("Out", f"{name} {names_in(row)}".strip()))
        if then:
            then(row, do)

    return Production(name, elements, consequence, **{"effects": effects()} | more)


def program(*productions, **more):
    return Program(TYPES, more.pop("rules", ()), productions, objects=OBJECTS, **more)


def fact(kind, n, k=0, v=0):
    """An event happens at `v`."""
    return Fact(kind, str(n), (n, k, v), *((v, v) if TYPES[kind].is_event else ()))


class Run:
    def __init__(self, *productions, limit=1_000_000, **more):
        self.runtime = ReteRuntime(plan(program(*productions, **more)), limit)
        self.clock, self.output = 0, None

    def step(self, *changes, at=None):
        """A text retracts that id. Gives the names of the `Out`s, those withdrawn after a `-`."""
        changes = [Retraction(each) if isinstance(each, str) else each for each in changes]
        ends = [each.end for each in changes if getattr(each, "end", None) is not None]
        self.clock = max([self.clock, at or 0, *ends])
        self.output = self.runtime.apply([Step(self.clock, changes)])
        rows = (row for row in self.output.changes if row.type.name == "Out")
        return ["-" * (row.op == "-") + row.values[0] for row in rows]
