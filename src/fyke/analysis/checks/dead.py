"""Rules that can never fire: for their conditions, their time bounds, or want of an input."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from fyke.analysis.checks.contradictions import clash, contradiction, is_opaque
from fyke.analysis.checks.findings import Finding
from fyke.analysis.checks.sketches import Sketch
from fyke.analysis.phrases import phrase
from fyke.model import productions as p
from fyke.model.dependencies import ObjectFlows, emits, fed_types, recursive_types, writes
from fyke.model.expressions import Apply, Attr, Const, Expr, aggregates_in, rename, rewrite
from fyke.model.prose import listed
from fyke.model.rules import MAIN, Emit, Focus, Pattern, Program, Rule
from fyke.model.types import BOOL, INT
from fyke.network.nodes import Network
from fyke.planner.constants import simplified
from fyke.planner.lifetimes import NOW, Limit, lags_of

_TIMES = "its time bounds contradict each other; loosen one, or check the order of its events"


def never_firing(network: Network, sketches: Sequence[Sketch]) -> Iterator[Finding]:
    """A rule with several alternatives counts only if none of them can fire."""
    program = network.program
    timeless = {id(t.rule) for each in network.components for t in each.terminals if not t.paths}
    focus, reasons = _Focus(program), dict[int, str]()
    for rule, _, production in sketches:
        timed_out = _lacks_time(production) if production else id(rule) in timeless
        if reason := _TIMES * timed_out or _of_conditions(rule) or focus.lacking(rule):
            reasons[id(rule)] = reason
    _Supply(program, reasons).spread([each.rule for each in sketches])
    endings: dict[str, list[Rule]] = defaultdict(list)
    for rule in (each.rule for each in sketches if each.rule.is_final):
        endings[rule.name].append(rule)
    for name, rules in endings.items():
        if all(id(each) in reasons for each in rules):
            message = f"it can never fire, since {reasons[id(rules[0])]}"
            yield Finding("never_fires", message, name, rules[0].span)


def _of_conditions(rule: Rule) -> str:
    counts = {each.pattern.var: each.count for each in rule.windows}
    given: list[Expr] = []
    for each in (each for each in aggregates_in(*rule.conditions) if each.function == "count"):
        given.append(Apply("ge", (each, Const(0, INT)), BOOL))
        if most := counts.get(each.window):
            given.append(Apply("le", (each, Const(most, INT)), BOOL))
    needed = [()] + [q.conditions for q in rule.quantifiers if not q.negated and q.conditions]
    for conditions in needed:
        if culprits := contradiction([*rule.conditions, *conditions, *given]):
            unnamed = {e.var: e.type for e in rule.all_patterns() if e.var.startswith("#")}
            return _clash_phrase([rename(each, unnamed) for each in culprits if each not in given])
    if pattern := _required_and_forbidden(rule):
        return f"the {pattern.type} that it needs is one that must be absent; narrow the negation"
    return ""


def _clash_phrase(culprits: Sequence[Expr]) -> str:
    if isinstance(culprits[0], Const):
        return "one of its conditions is always false; mend it or take it out"
    parts = listed(f"`{phrase(each)}`" for each in culprits)
    if len(culprits) == 1:
        return f"{parts} is never true; mend it or take it out"
    how_many = "both" if len(culprits) == 2 else "all"
    return f"{parts} cannot {how_many} hold; mend one, or join them by an or"


def _required_and_forbidden(rule: Rule) -> Pattern | None:
    absences = [each for each in rule.quantifiers if each.negated and not each.deadline]
    if not absences:
        return None
    found = [(each, rule.conditions) for each in rule.patterns]
    found += [
        (each.pattern, (*rule.conditions, *each.conditions))
        for each in rule.quantifiers
        if not (each.negated or each.deadline) and each.conditions
    ]
    for absence in (each for each in absences if not any(map(is_opaque, each.conditions))):
        for pattern, known in (pair for pair in found if pair[0].type == absence.pattern.type):
            names = {absence.pattern.var: pattern.var}
            wanted = simplified(tuple(rename(each, names) for each in absence.conditions))
            if {*wanted} <= {*simplified(known)}:
                return pattern
    return None


def _lacks_time(production: p.Production) -> bool:
    start, end = production.effective, production.expires
    limits: set[Limit] = set()
    for match in (each for each in production.elements if isinstance(each, p.Match)):
        for bound in match.bounds:
            left, right = ((str(slot), side) for slot, side in (bound.left, bound.right))
            limits |= {(left, right, bound.limit), (NOW, left, 0), (NOW, right, 0)}
            limits |= {((var, "start"), (var, "end"), 0) for var in (left[0], right[0])}
    is_over = start is not None and end is not None and end <= start
    return is_over or lags_of(frozenset(limits)) is None


class _Focus:
    """The agenda groups that something can give the focus to."""

    def __init__(self, program: Program) -> None:
        made = (c for rule in program.rules for c in rule.consequences)
        controls = (e.controls for own in (program.rules, program.productions) for e in own)
        self._groups = {MAIN, *(each.group for each in made if isinstance(each, Focus))}
        self._groups |= {each.group for each in controls if each.auto_focus}
        # A function that is handed `drools` can do anything, and a name can be worked out.
        self._texts = [
            each.text.replace("drools.halt", "")
            for each in program.productions
            if "drools" in each.text or "kcontext" in each.text
        ]

    def lacking(self, rule: Rule) -> str:
        group = rule.controls.group
        if group in self._groups or any(
            group in text or text.count('setFocus("') + text.count('Group("') == 0
            for text in self._texts
            if "drools" in text or "kcontext" in text
        ):
            return ""
        return (
            f"nothing gives the focus to its agenda group {group}; focus it from another rule, or "
            "give this one auto-focus"
        )


class _Supply:
    """Takes it that a type which rules only `emit`, from other types, does not come as input."""

    def __init__(self, program: Program, reasons: dict[int, str]) -> None:
        self._types, self._reasons = program.types, reasons
        open_types = {*recursive_types(program), *fed_types(program)}
        open_types.update(*(writes(each) - emits(each) for each in program.rules))
        open_types.update(*map(ObjectFlows(program).writes, program.productions))
        open_types -= {name for name, kind in program.types.items() if kind.partial}
        self._makers: dict[str, list[tuple[Rule, Emit]]] = defaultdict(list)
        for rule in program.rules:
            for each in rule.consequences:
                if isinstance(each, Emit) and each.type.name in emits(rule) - open_types:
                    self._makers[each.type.name].append((rule, each))

    def spread(self, rules: Sequence[Rule]) -> None:
        while fresh := {
            id(each): reason
            for each in rules
            if id(each) not in self._reasons and (reason := self._lacking(each))
        }:
            self._reasons |= fresh

    def _lacking(self, rule: Rule) -> str:
        for pattern in (each for each in rule.patterns if each.type in self._makers):
            name, makers = pattern.type, self._makers[pattern.type]
            live = [each for maker, each in makers if id(maker) not in self._reasons]
            if not live and self._types[name].partial:
                return self._reasons[id(makers[0][0])]
            names = ", ".join(dict.fromkeys(maker.name for maker, _ in makers))
            unless = f"unless {name} comes as input too"
            if not live:
                return f"its {name} is made only by {names}, which cannot; mend that, {unless}"
            if all(_fails(rule, pattern, each) for each in live):
                return f"no {name} that {names} emits passes its conditions; mend either, {unless}"
        return ""


def _fails(rule: Rule, pattern: Pattern, emit: Emit) -> bool:
    values = dict(zip((each.name for each in emit.type.fields), emit.values, strict=True))
    constants = {name: each for name, each in values.items() if isinstance(each, Const)}
    return bool(constants) and clash([filled(c, pattern.var, constants) for c in rule.conditions])


def filled(condition: Expr, var: str, values: Mapping[str, Expr]) -> Expr:
    """With these values in the place of those fields of the variable."""

    def change(part: Expr) -> Expr:
        is_own = isinstance(part, Attr) and part.var == var
        return values.get(part.name, part) if is_own and isinstance(part, Attr) else part

    return rewrite(condition, change)
