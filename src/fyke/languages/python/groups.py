"""Builds the patterns in time that group events by a key: `repeat`, `tumbling`, `held` and so on.

The model has none of these. Each becomes windows and timed `absent`s over further variables of the
event's type, which the user never sees.
"""

from collections.abc import Callable, Iterable
from datetime import timedelta
from decimal import Decimal

from fyke.languages.python.draft import Draft
from fyke.languages.python.standins import FactStandIn, StandIn, conditions_of, fact
from fyke.languages.python.window import Window
from fyke.model import rules as model
from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.expressions import Const, Edge, Expr, Gap, rename, variables
from fyke.model.schedules import Grid
from fyke.model.signatures import aggregate, apply, constant
from fyke.model.times import EPOCH

_FOR_NULL: dict[t.Type, t.Value] = {
    t.BOOL: False,
    t.INT: 0,
    t.FLOAT: 0.0,
    t.DECIMAL: Decimal(0),
    t.STRING: "",
    t.BYTES: b"",
    t.TIMESTAMP: EPOCH,
    t.DURATION: timedelta(),
    t.ANY: 0,
}


def key_of(by: object) -> tuple[Expr, ...]:
    """The parts of a `by=`: one value, or a tuple or list of them."""
    parts = by if isinstance(by, tuple | list) else (by,)
    if not all(isinstance(each, StandIn) and each._expr_.type in _FOR_NULL for each in parts):
        raise RuleError(
            "by= takes a field that is no list or record, as in by=p.card, or a tuple of them"
        )
    return tuple(each._expr_ for each in parts)


class Group:
    def __init__(
        self, draft: Draft, form: str, event: object, conditions: Iterable[object], by: object
    ) -> None:
        """Requires the conditions of the event itself."""
        self._draft, self._form = draft, form
        self._event = fact(event, form, event=True)
        self._var = self._event._var_
        self._tests, self._key = conditions_of(conditions), key_of(by)
        self._check_reads((*self._tests, *self._key), {self._var}, f"`{self._var}`")
        draft.state((), joined=[self._var])
        draft.conditions += self._tests

    def run(
        self, each: Callable[..., object] | None, gap: int | None, within: int | None
    ) -> Window:
        """Those that meet the conditions, back from the event for as long as neighbours fit."""
        member, previous = self._another("each"), self._another("previous")
        links: tuple[Expr, ...] = ()
        if each is not None:
            given = each(previous, member)
            links = conditions_of(given if isinstance(given, tuple | list) else [given])
            self._check_reads(links, {previous._var_, member._var_}, "its two neighbours")
        if gap is not None:
            links += (Gap(Edge(member._var_, "end"), Edge(previous._var_, "end"), gap),)
        link = model.Link(previous._var_, links) if links or within is None else None
        tests = (*self._same_key(member), *self._tests_of(member))
        self._draft.windows.append(
            model.Window(_pattern(member), tests, self._var, within, link=link)
        )
        return Window(member._var_, self._var)

    def session(self, gap: int) -> Window:
        self._is_last(gap)
        return self.run(None, gap, None)

    def panes(self, size: int, hop: int, offset: int) -> Window:
        """A pane leaves out its end, so it closes at the microsecond before."""
        self._is_last(size - 1, Grid(hop, (offset + size - 1) % hop))
        member = self._another("each")
        tests = (*self._same_key(member), *self._tests_of(member))
        self._draft.windows.append(
            model.Window(_pattern(member), tests, self._var, size - 1, from_clock=True)
        )
        return Window(member._var_, self._var, size)

    def begins_episode(self) -> None:
        """The key's event before this one, if there is any, did not meet the conditions."""
        member, previous = self._another("each"), self._another("previous")
        link = model.Link(previous._var_, self._tests_of(previous))
        self._draft.windows.append(
            model.Window(_pattern(member), self._same_key(member), self._var, count=2, link=link)
        )
        alone = apply("eq", aggregate(member._var_, "count", None), constant(1))
        self._draft.conditions.append(alone)

    def lasts(self, duration: int) -> None:
        later = self._another("next")
        first, *others = self._tests_of(later)
        broken = apply("not", apply("and", first, *others) if others else first)
        self._none_within(later, (broken,), model.Deadline(self._var, duration))

    def _is_last(self, within: int, grid: Grid | None = None) -> None:
        later = self._another("next")
        self._none_within(later, self._tests_of(later), model.Deadline(self._var, within, grid))
        self._draft.summarise(self._var, self._form, self._key)

    def _none_within(
        self, later: FactStandIn, tests: tuple[Expr, ...], deadline: model.Deadline
    ) -> None:
        tests = (*self._same_key(later), *tests)
        self._draft.quantifiers.append(model.Quantifier(True, _pattern(later), tests, deadline))

    def _another(self, role: str) -> FactStandIn:
        return self._draft.another(self._event, role, self._form)

    def _tests_of(self, other: FactStandIn) -> tuple[Expr, ...]:
        return tuple(rename(each, {self._var: other._var_}) for each in self._tests)

    def _same_key(self, other: FactStandIn) -> tuple[Expr, ...]:
        parts = (part for each in self._key for part in _comparable(each))
        return tuple(apply("eq", rename(each, {self._var: other._var_}), each) for each in parts)

    def _check_reads(self, parts: Iterable[Expr], own: set[str], words: str) -> None:
        for each in parts:
            if others := sorted(variables(each) - own):
                raise RuleError(
                    f"{self._form} can test only {words}, not `{others[0]}`; "
                    "put what reads other facts in r.where"
                )


def _pattern(bound: FactStandIn) -> model.Pattern:
    return model.Pattern(bound._var_, bound._type_.name)


def _comparable(key: Expr) -> tuple[Expr, Expr]:
    """Two values that are never null or NaN, so that events with no key are a group too."""
    filler = Const(_FOR_NULL[key.type], key.type)
    if key.type not in (t.FLOAT, t.ANY):
        return apply("coalesce", key, filler), apply("is_null", key)
    is_given = apply("eq", key, key)
    return apply("if", is_given, key, filler), is_given
