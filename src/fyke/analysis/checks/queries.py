"""The same checks for queries and rules over triples."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from fyke.analysis.checks.contradictions import Limit, leave_no_value
from fyke.analysis.checks.findings import Finding, Kind
from fyke.analysis.checks.renaming import canonical
from fyke.analysis.views import is_users, wording_of
from fyke.languages.sparql.functions import comparisons as c
from fyke.languages.sparql.functions.values import DOUBLE, value_of
from fyke.model import views as v
from fyke.model.errors import Span
from fyke.planner.placement import connected

_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
_SIGNS: dict[object, str] = {
    c.less: "lt",
    c.at_most: "le",
    c.greater: "gt",
    c.at_least: "ge",
    c.equal: "eq",
}
_SIGNS[c.unequal] = "ne"


def of_queries(views: v.Views) -> Iterator[Finding]:
    checks = _Checks(views)
    for outlet in (each for each in views.outlets if each.span.file):
        for kind, message in checks.of_query(outlet):
            yield Finding(kind, message, outlet.name, outlet.span, "query")
    # Each graph that is reasoned over has a copy of the rules. Any one view's will do.
    rules: dict[tuple[str, Span], tuple[v.Derived, list[v.Derivation]]] = {}
    for view in (each for each in views.views if isinstance(each, v.Derived)):
        for each in filter(is_users, view.derivations):
            if (found := rules.setdefault((each.rule, each.span), (view, [])))[0] is view:
                found[1].append(each)
    for (name, span), (view, derivations) in rules.items():
        for kind, message in checks.of_rule(name, span, view, derivations):
            yield Finding(kind, message, name, span)


class _Checks:
    def __init__(self, views: v.Views) -> None:
        self._views, self._words = {each.name: each for each in views.views}, wording_of(views)
        self._keys: dict[str, Hashable] = {}
        self._numbers: dict[Hashable, int] = {}
        self._seen: dict[Hashable, str] = {}

    def of_query(self, outlet: v.Outlet) -> Iterator[tuple[Kind, str]]:
        if reason := self._emptiness(outlet.view):
            yield "never_fires", f"it can never have an answer, since {reason}"
            return
        form = (len(outlet.type.fields), outlet.order, outlet.writes, outlet.stream, outlet.feed)
        key = self._key(outlet.view), frozenset(outlet.windows), form
        yield from self._repeats(key, f"query {outlet.name} ({outlet.span})")
        for view in v.needed_for([outlet.view], self._views).values():
            if isinstance(view, v.Derived) and self._is_of_a_query(view):
                for message in filter(None, map(self._product, view.derivations)):
                    yield "cross_product", message
                    return

    def of_rule(
        self, name: str, span: Span, view: v.Derived, derivations: Sequence[v.Derivation]
    ) -> Iterator[tuple[Kind, str]]:
        if all(reasons := list(map(self._clash, derivations))):
            yield "never_fires", f"it can never fire, since {reasons[0]}"
            return
        key = frozenset(map(self._derivation, derivations))
        yield from self._repeats(key, f"rule {name} ({span})")
        if message := self._product(derivations[0]):
            yield "cross_product", message
        if any(_counts_on(each, view.name) for each in derivations):
            yield (
                "loop",
                (
                    "it works out a new value from each one that it gives, so a step can loop "
                    "until the firing limit; bound the value, or give it under another property"
                ),
            )

    def _is_of_a_query(self, view: v.Derived) -> bool:
        return not any(each.span.file.lower().endswith(".rules") for each in view.derivations)

    def _repeats(self, key: Hashable, name: str) -> Iterator[tuple[Kind, str]]:
        if (first := self._seen.setdefault(key, name)) != name:
            fix = "take one out, or mend what was meant to differ"
            yield "duplicate", f"it is the same as {first}; {fix}"

    def _emptiness(self, name: str, entered: frozenset[str] = frozenset()) -> str:
        """Why the view never has a row, if that is so."""
        view, entered = self._views[name], entered | {name}
        if isinstance(view, v.Sliced) or (isinstance(view, v.Grouped) and view.keys):
            return self._emptiness(view.source, entered)
        if not isinstance(view, v.Derived) or view.base or not self._is_of_a_query(view):
            return ""
        reason = "its filters are always false; mend them"
        for each in view.derivations:
            needed = (a.view for a in each.atoms if not a.negated and a.view not in entered)
            below = filter(None, (self._emptiness(source, entered) for source in needed))
            if not (reason := self._clash(each) or next(below, "")):
                break
        return reason

    def _clash(self, derivation: v.Derivation) -> str:
        limits: dict[v.Variable, list[Limit]] = defaultdict(list)
        for formula in (each.formula for each in derivation.body if isinstance(each, v.Test)):
            if not any(v.variables_in(formula)) and _value(formula) is not True:
                return "its filters are always false; mend them"
            if found := _limit(formula):
                limits[found[0]].append(found[1])
        for variable in (each for each, own in limits.items() if leave_no_value(own)):
            return f"no value of {self._words.term(variable)} passes all its filters; mend one"
        return ""

    def _product(self, derivation: v.Derivation) -> str:
        """A pattern with a fixed subject or value, or a subquery, is likely to have few rows."""
        parts = [each for each in derivation.body if v.mentioned_by(each)]
        many = []
        for group in connected(parts, map(v.mentioned_by, parts)):
            atoms = [each for each in group if isinstance(each, v.Atom) and not each.negated]
            if atoms and all(map(self._is_broad, atoms)):
                many.append(self._words.terms(atoms[0].terms))
        if len(many) < 2:
            return ""
        return (
            f"no variable ties `{many[0]}` to `{many[1]}`, so each match of one is paired with all "
            "of the other; look for a misspelt variable, unless one has a single match"
        )

    def _is_broad(self, atom: v.Atom) -> bool:
        view = self._views[atom.view]
        is_graph = isinstance(view, v.Given | v.Unwindowed | v.Windowed) or bool(v.base_of(view))
        is_last = isinstance(view, v.Windowed) and view.extent.size <= 1
        if not is_graph or is_last:
            return False
        subject, predicate, value = atom.terms[-3:]
        is_open = isinstance(value, v.Variable) or predicate == _TYPE
        return isinstance(subject, v.Variable) and is_open

    def _key(self, name: str) -> Hashable:
        """Graphs are shared between queries, so their names will do."""
        if name not in self._keys:
            self._keys[name] = key = name  # A recursive view meets itself.
            view = self._views[name]
            if isinstance(view, v.Derived) and not view.base and self._is_of_a_query(view):
                own = Counter(map(self._derivation, view.derivations))
                return self._learn(name, (view.is_set, frozenset(own.items())))
            if isinstance(view, v.Grouped | v.Sliced):
                return self._learn(
                    name, (replace(view, name="", source=""), self._key(view.source))
                )
            return key
        return self._keys[name]

    def _learn(self, name: str, form: Hashable) -> int:
        self._keys[name] = number = self._numbers.setdefault(form, len(self._numbers))
        return number

    def _derivation(self, derivation: v.Derivation) -> Hashable:
        mentioned = (each.name for part in derivation.body for each in v.mentioned_by(part))
        return canonical(list(dict.fromkeys(mentioned)), partial(self._spelled, derivation))

    def _spelled(self, derivation: v.Derivation, names: Mapping[str, Hashable]) -> Hashable:
        def spell(formula: v.Formula) -> Hashable:
            if isinstance(formula, v.Computed):
                return formula.function, *map(spell, formula.arguments)
            return (names.get(formula.name),) if isinstance(formula, v.Variable) else formula

        def part(each: v.Part) -> Hashable:
            if isinstance(each, v.Atom):
                return self._key(each.view), each.negated, *map(spell, each.terms)
            return spell(each.variable) if isinstance(each, v.Let) else None, spell(each.formula)

        return tuple(map(spell, derivation.head)), frozenset(map(part, derivation.body))


def _value(formula: v.Formula) -> object:
    if isinstance(formula, v.Computed):
        return formula.function(*map(_value, formula.arguments))
    return formula


def _limit(formula: v.Formula) -> tuple[v.Variable, Limit] | None:
    """If it compares a variable with a number."""
    match formula:
        case v.Computed(c.AgainstNumber() as test, (v.Variable() as variable,)):
            function, constant = test.on_terms, test.constant
        case v.Computed(function, (v.Variable() as variable, str(constant))):
            pass
        case _:
            return None
    kind, number = value_of(constant)
    sign = _SIGNS.get(function) if kind <= DOUBLE else None
    return (variable, Limit(sign, float(number))) if sign else None


def _counts_on(derivation: v.Derivation, view: str) -> bool:
    """Whether its head fits its own body, with a value worked out that no test looks at."""
    lets = [each for each in derivation.body if isinstance(each, v.Let)]
    tests = (each.formula for each in derivation.body if isinstance(each, v.Test))
    # A bare `bool` only asks whether a value could be worked out.
    tested = set(v.variables_in(*(e for e in tests if getattr(e, "function", None) is not bool)))
    for atom in (each for each in derivation.atoms if each.view == view and not each.negated):
        if len(atom.terms) != len(derivation.head):
            continue
        changed = [
            pair for pair in zip(atom.terms, derivation.head, strict=True) if len({*pair}) > 1
        ]
        if len(changed) == 1 and tested.isdisjoint(changed[0]):
            old, new = changed[0]
            uses = sum(old in each.terms or new in each.terms for each in derivation.atoms)
            made = (each for each in lets if each.variable == new and uses == 1)
            computed = (each.formula for each in made if isinstance(each.formula, v.Computed))
            if old in set(v.variables_in(*computed)):
                return True
    return False
