"""The reasons why some facts did not match a rule, such as a failed test or a missed time bound.

Each has a cost. The facts whose flaws cost least are the nearest miss.
"""

from collections.abc import Hashable, Iterable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from math import isfinite
from typing import NamedTuple

from fyke.analysis.explain.answers import Condition
from fyke.analysis.explain.journal import Known
from fyke.analysis.explain.rules.scenes import Scene, Test, reader
from fyke.analysis.explain.rules.wording import Wording
from fyke.analysis.explain.words import id_text, values_text
from fyke.analysis.phrases import rounded_up, with_end
from fyke.model import expressions as e
from fyke.model.errors import EvaluationError
from fyke.model.times import UNITS, format_duration

COSTS = {
    **dict.fromkeys(("error", "late", "retracted"), 0.1),
    **dict.fromkeys(("throttled", "consumed", "agenda"), 0.4),
    "waiting": 0.5,
    "blocked": 0.7,
    **dict.fromkeys(("filter", "join", "bound", "window", "goal"), 1.0),
    "gone": 1.6,
    "order": 1.8,
    "missing": 1.95,
}
"""A condition that fails costs up to `_FARTHEST` more, the further it is from holding."""
_FARTHEST = 0.9
_ORDERINGS = ("lt", "le", "gt", "ge")


class Flaw(NamedTuple):
    kind: str
    place: Hashable
    """The same for flaws of the same part of the rule."""
    scene: Scene
    text: str = ""
    condition: Condition | None = None
    test: Test | None = None
    """If given, the text and the condition are made from it, should the flaw be shown."""
    shown: tuple[tuple[str, Known], ...] = ()
    """The facts that it is about, other than the joined ones."""
    distance: float = 0.0

    @property
    def cost(self) -> float:
        return COSTS[self.kind] + _FARTHEST * self.distance


def cost_of(flaws: Iterable[Flaw]) -> float:
    return sum(each.cost for each in flaws)


def failed(tests: Iterable[Test], scene: Scene) -> Iterator[Flaw]:
    """Several bounds can spell one order between two events, which is then one flaw."""
    disordered = set()
    for test in tests:
        if (truth := test.truth(scene)) is True:
            continue
        if isinstance(truth, EvaluationError):
            yield Flaw("error", id(test), scene, str(truth), test=test)
        elif (kind := _kind(test, scene)) != "order":
            yield Flaw(kind, id(test), scene, test=test, distance=_distance(test.expr, scene))
        elif test.variables not in disordered:
            disordered.add(test.variables)
            yield Flaw(kind, id(test), scene, test=test)


def told(flaw: Flaw, wording: Wording) -> tuple[str, Condition | None]:
    if flaw.test is None:
        return flaw.text, flaw.condition
    condition, scene = wording.condition(flaw.test, flaw.scene), flaw.scene
    values = f": {values_text(condition.values)}" if condition.values else ""
    match flaw.test.expr:
        case _ if flaw.kind == "error":
            return f"{condition.text} raised an error ({flaw.text}){values}", condition
        case e.Gap() as gap:
            text = _gap_text(gap, scene, wording)
        case e.Before(first, second):
            early = scene.instant(e.Edge(first, "end")) - scene.instant(e.Edge(second, "end"))
            when = (
                f"{format_duration(early)} before" if early > 0 else "at that instant, but before"
            )
            text = f"wrong order: {wording.label(second)} came {when} {wording.label(first)}"
        case e.Apply("eq", (e.Aggregate(var), _)) if wording.form(var) in ("becomes", "held"):
            text = "the event before it already met the conditions, so nothing began with it"
        case _:
            text = f"{condition.text} is false{values}"
    return flaw.text + text, condition


def name_of(known: Known) -> str:
    if known.kind.partial and (listed := getattr(known.fact, "listed", ())):
        return f"the match of {', '.join(id_text(id) for _, id, _ in listed[:4])}"
    return f"{known.fact.type} {id_text(known.fact.id)}"


def _kind(test: Test, scene: Scene) -> str:
    match test.expr:
        case e.Before():
            return "order"
        case e.Gap(limit=limit):
            return "order" if -UNITS["ms"] <= limit <= 0 else "bound"
    if not test.variables.isdisjoint(scene.windows.keys() - scene.bound.keys()):
        return "window"
    return "join" if len(test.variables) > 1 else "filter"


def _gap_text(gap: e.Gap, scene: Scene, wording: Wording) -> str:
    left, right = (f"{wording.label(each.var)} {each.side}ed" for each in (gap.left, gap.right))
    apart = scene.over(gap) + gap.limit
    if gap.limit > 0:
        bound = with_end(gap.limit)
        over = f"{format_duration(apart - bound)} over" if apart > bound else "just at the end of"
        actual = f"{left} {format_duration(apart)} after {right}"
        return f"came {over} the {rounded_up(gap.limit)} bound: {actual}"
    if wording.equates(gap):
        return f"{right} {format_duration(apart)} before {left}; they must coincide"
    if apart > 0:
        return f"wrong order: {right} {format_duration(apart)} before {left}"
    if gap.limit >= -UNITS["ms"] and not apart:
        return f"{right} at the very instant that {left}, and must be later"
    actual = f"{right} {format_duration(-apart)} after {left}"
    early, least = format_duration(scene.over(gap)), format_duration(-gap.limit)
    return f"came {early} short of the {least} bound: {actual}"


def _distance(expr: e.Expr, scene: Scene) -> float:
    """From 0 to 1: the shortfall as a share of the values, where they have a size."""
    if isinstance(expr, e.Gap):
        return scene.over(expr) / (scene.over(expr) + abs(expr.limit))
    if isinstance(expr, e.Apply) and expr.function in _ORDERINGS:
        a, b = (reader(each)(scene) for each in expr.arguments)
        if isinstance(a, datetime) and isinstance(b, datetime):
            return abs(a - b) / (abs(a - b) + timedelta(hours=1))
        a, b = (each.total_seconds() if isinstance(each, timedelta) else each for each in (a, b))
        if all(isinstance(each, int | float | Decimal) and isfinite(each) for each in (a, b)):
            return min(1.0, abs(float(a) - float(b)) / (max(abs(float(a)), abs(float(b))) or 1))
    return 0.8
