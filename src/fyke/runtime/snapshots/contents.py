"""What a runtime knows between two steps, by rule and by place in the rule.

Timers are not here. They follow from the clock, its first reading, and the times of the facts.

A fact is known by its *moment*: the clock at which it entered, which for an event is its end, and a
tie. Moments sort in stream order. Ties mean nothing else, and may be any int64.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import pyarrow as pa

from fyke.model.rules import Rule
from fyke.model.times import DAWN
from fyke.model.types import FactType

if TYPE_CHECKING:
    from fyke.runtime.snapshots.knowledge import HeldKnowledge

Table: TypeAlias = Any
"""A `pyarrow.Table`. A field's column has the field's name and its `arrow_type`."""
Moment: TypeAlias = tuple[int, int]
RuleName: TypeAlias = tuple[str, int]
"""With its branch."""

TIME, TIE, ID, START, END, VERSION = "@time", "@tie", "@id", "@start", "@end", "@version"
ENTRY, PARTS, CAUSES, MATCH, SUPPORTS = "@entry", "@parts", "@causes", "@match", "@supports"

_INT, _TEXT = pa.int64(), pa.large_string()
_MOMENTS = pa.large_list(pa.struct([("time", _INT), ("tie", _INT)]))
COLUMNS: Mapping[str, Any] = {
    **dict.fromkeys((TIME, TIE, START, END, VERSION), _INT),
    ID: _TEXT,
    ENTRY: _TEXT,
    PARTS: pa.large_list(pa.struct([("ids", _TEXT), ("time", _INT), ("tie", _INT)])),
    CAUSES: pa.large_list(_TEXT),
    MATCH: _MOMENTS,
    SUPPORTS: pa.large_list(pa.struct([("rule", _TEXT), ("branch", _INT), ("match", _MOMENTS)])),
}


class Maker(NamedTuple):
    """The consequence that made some plain facts, or results of an undeclared type."""

    rule: str
    branch: int
    consequence: int
    kind: Literal["insert", "occurrence", "standing", "member"]
    """`insert` covers `update`; the others are emitted. A `standing` result lasts as long as its
    `MATCH`. A `member` of a set lasts as long as its `SUPPORTS`, or for ever if it has none. The
    first of those does not rest on the member itself."""


class Facts(NamedTuple):
    """Facts of one type, in any order: `TIME`, `TIE`, `ID` and every field.

    An event has `START`, and a partial match also `PARTS`, its causes in stream order. `VERSION`
    and `ENTRY` are left out if they would be all 0 or all null. What a rule made has the `CAUSES`
    of its record, the moments of the joined facts as `MATCH`, and from an occurrence `START` and
    `END`. The moments of an undeclared type's results need not differ.
    """

    type: FactType
    rows: Table
    maker: Maker | None = None


@dataclass(slots=True)
class RuleState:
    held: dict[int, list[int]] = field(default_factory=dict)
    """By a variable's `place_of`: which of `Snapshot.events` have all the events that it may still
    bind, whether they wait for a deadline or are past it. Left out are those that the rule has no
    more use for: expired, spent, or with a wait that is over. But an event whose wait another has
    ended may stay, if that other is held for the `absent` or `exists`."""
    spent: Table | None = None
    served: Table | None = None
    """`TIME` and `TIE` of the held events that a selection has spent, and of those that have had
    their firing as an arrival."""
    throttled: Table | None = None
    """A column for each part of the key, named from "0" on, and the `TIME` that it counts from."""
    waiting: Table | None = None
    """The standing matches that hold or fail and have not had their turn, as `MATCH`."""


@dataclass(slots=True)
class Snapshot:
    clock: int = DAWN
    first_reading: int | None = None
    plain: list[Facts] = field(default_factory=list)
    """Each live plain fact, and each result that can still be withdrawn, once."""
    events: list[Facts] = field(default_factory=list)
    """An event can be in several of these, with the same moment in each."""
    rules: dict[RuleName, RuleState] = field(default_factory=dict)
    """A rule with no state can be left out."""
    distinct: list[Facts] = field(default_factory=list)
    """The derived events of distinct types that end at the clock: only `START` and the fields."""
    members: Sequence[str] = ()
    """The ids of those of recursive types."""
    focus: Sequence[str] = ()
    """The agenda groups above the bottom of the stack, the top one last."""
    halted: bool = False
    objects: Mapping[str, bytes] = field(default_factory=dict)
    """The parts that productions keep."""
    history: Mapping[str, bytes] = field(default_factory=dict)
    """Under revision: the steps that can still be revised. All else here is as of before them."""
    knowledge: "HeldKnowledge | None" = None


def name_of(rule: Rule) -> RuleName:
    return rule.name, rule.branch


def place_of(rule: Rule, var: str) -> int:
    """Counts through the joined variables, the quantifiers and the windows. A variable that the
    planner has made by priming another has that one's place."""
    names = [each.var for each in rule.all_patterns()]
    return names.index(var if var in names else var.rstrip("'"))
