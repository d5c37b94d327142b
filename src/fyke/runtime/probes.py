"""Many tests of one value, answered at once by an automaton of patterns or a table of choices."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

from fyke.model import types as t
from fyke.model.expressions import Apply, Const, Expr
from fyke.model.functions import can_fail, regex

Finder: TypeAlias = Callable[[Any], Sequence[int]]
"""Gives the positions of the tests that a value passes, each once."""

_FORMS = {"contains": "{}", "starts_with": r"\A{}", "ends_with": r"{}\z"}
_MEMORY = 64 << 20
"""What one automaton may take, with its cache of states."""


class Probe(NamedTuple):
    """What tests must have in common to be answered together."""

    subject: Expr
    is_pattern: bool

    def finder(self, sought: Sequence[Any]) -> Finder:
        return _by_automaton(sought) if self.is_pattern else _by_table(sought)


def probe_of(test: Expr) -> tuple[Probe, Hashable] | None:
    """With what this test seeks: a pattern, or a set of choices."""
    if can_fail(test):
        return None
    match test:
        case Apply("matches", (subject, Const(str(pattern)))) if subject.type is t.STRING:
            return Probe(subject, True), pattern
        case Apply(name, (subject, Const(str(text)))) if name in _FORMS:
            literal = "".join(f"\\x{{{ord(each):x}}}" for each in text)
            if subject.type is t.STRING:
                return Probe(subject, True), _FORMS[name].format(literal)
        case Apply("one_of" | "or") if choices := choices_of(test):
            return Probe(choices[0], False), choices[1]
    return None


def choices_of(test: Expr) -> tuple[Expr, frozenset[Hashable]] | None:
    """If the test asks only that a text or an int be one of some constants: it, and those."""
    match test:
        case Apply("eq", (subject, Const(value, kind))) if kind is subject.type:
            values = [value]
        case Apply("one_of", (subject, Const(given))) if given is not None:
            values = list(given)
        case Apply("and", (only,)):
            return choices_of(only)
        case Apply("or", sides):
            found = [each for side in sides if (each := choices_of(side))]
            if len(found) < len(sides) or len({subject for subject, _ in found}) != 1:
                return None
            return found[0][0], frozenset().union(*(values for _, values in found))
        case _:
            return None
    return (subject, frozenset(values) - {None}) if subject.type in (t.STRING, t.INT) else None


def _by_table(choices: Sequence[frozenset[Hashable]]) -> Finder:
    table: dict[Hashable, list[int]] = defaultdict(list)
    for position, own in enumerate(choices):
        for value in own:
            table[value].append(position)
    return lambda value: table.get(value, ())


def _by_automaton(patterns: Sequence[str]) -> Finder:
    import re2

    options = re2.Options()
    options.log_errors, options.max_mem = False, _MEMORY
    automaton = re2.Set.SearchSet(options)
    try:
        for each in patterns:
            automaton.Add(each)
        automaton.Compile()
    except re2.error:  # Together they are too large.
        searches = [regex(each).search for each in patterns]
        return lambda text: [n for n, e in enumerate(searches) if text is not None and e(text)]
    return lambda text: () if text is None else automaton.Match(text) or ()
