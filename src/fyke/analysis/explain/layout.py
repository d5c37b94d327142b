"""Lays answers out as text. It shortens what is long or deep; the data classes have all of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from fyke.analysis.explain.answers import Condition, Miss, Reason, WhyNot
from fyke.analysis.explain.words import id_text, value_text, values_text
from fyke.io.writers.terminal import printable
from fyke.model.prose import counted

_DEEPEST = 10
_MOST_BRANCHES, _AT_EACH_END = 12, 4
_MOST_LINES = 400
_WIDEST = 100


def tree_text(root: Reason) -> str:
    """As deep as fits in a few screens."""
    for depth in range(_DEEPEST, 0, -1):
        lines = []
        for line in _tree(root, depth, is_root=True):
            lines.append(line)
            if len(lines) > _MOST_LINES and depth > 1:
                break
        else:
            break
    return _joined([*lines, *_note(root.note)])


def misses_text(answer: WhyNot) -> str:
    wanted = ", ".join(f"{name}={value_text(value)}" for name, value in answer.where.items())
    scope = f" for {wanted}" if wanted else ""
    if answer.firings:
        times = "once" if answer.firings == 1 else counted(answer.firings, "time")
        newest = ", most recently" if answer.firings > len(answer.results) else ""
        lines = [f"{answer.rule} did fire{scope}, {times}{f'{newest}:' * bool(answer.results)}"]
        for each in answer.results:
            lines += _indented("  ", [_heading(each), *_indented("  ", _fate(each))])
        lines += ["", "Where else it came nearest:" if answer.misses else "It has no near miss."]
    else:
        lines = [f"{answer.rule} did not fire{scope}."]
        lines[0] += " The nearest misses:" if answer.misses[1:] else ""
    for number, miss in enumerate(answer.misses, 1):
        first, *rest = _miss(miss)
        label = f"{number}. " if answer.misses[1:] else "  "
        lines += ["", label + first, *_indented(" " * len(label), rest)]
    return _joined([*lines, *_note(answer.note)])


def _tree(reason: Reason, depth: int, is_root: bool = False) -> Iterator[str]:
    if not depth and reason.because:
        below = counted(sum(each.id is not None for each in reason.walk()) - 1, "fact")
        ask = f"; ask why {id_text(reason.id)}" if reason.kind == "result" and reason.id else ""
        yield _heading(reason) + " ..." * (not ask)
        if ask:
            yield f"└─ ... rests on {below} more{ask}"
        return
    yield _heading(reason)
    details = [*_fate(reason), *([reason.note] if reason.note and not is_root else [])]
    if rule := reason.rule:
        name = f"{rule.name} of {rule.rule_set}" if rule.rule_set else rule.name
        details.append(f"by rule {name}" + f" ({rule.file}:{rule.line})" * bool(rule.line))
    conditions = list(_conditions(reason.conditions, rule.file if rule else None))
    # A goal's condition is where it was asked, and its rule is what answered.
    details = [*conditions, *details] if reason.kind == "goal" else [*details, *conditions]
    yield from _indented("│  " if reason.because else "   ", details)
    branches = _shortened(reason)
    for number, branch in enumerate(branches, 1):
        lines = iter([branch]) if isinstance(branch, str) else _tree(branch, max(depth - 1, 0))
        is_last = number == len(branches)
        yield ("└─ " if is_last else "├─ ") + next(lines)
        yield from _indented("   " if is_last else "│  ", lines)


def _shortened(reason: Reason) -> Sequence[Reason | str]:
    branches = reason.because
    if len(branches) + reason.omitted <= _MOST_BRANCHES * (3 if reason.kind == "result" else 1):
        return branches
    gap = f"... {len(branches) + reason.omitted - 2 * _AT_EACH_END:,} more ..."
    return [*branches[:_AT_EACH_END], gap, *branches[_AT_EACH_END:][-_AT_EACH_END:]]


def _heading(reason: Reason) -> str:
    return f"{reason.variable}: {reason.text}" if reason.variable else reason.text


def _fate(reason: Reason) -> list[str]:
    return [reason.withdrawn] if reason.withdrawn else []


def _conditions(conditions: Sequence[Condition], home: str | None) -> Iterator[str]:
    """Each line of the rule once, and under it the values that its conditions read."""
    for (file, line), group in groupby(conditions, lambda each: (each.file, each.line)):
        own = list(group)
        label = "" if not line else f"{line:>4} | " if home in (file, None) else f"{file}:{line} | "
        yield from _quoted(label, own)
        values = {name: value for each in own for name, value in each.values.items()}
        yield from _indented(" " * (len(label) + 2), _wrapped(values_text(values)))


def _quoted(label: str, conditions: Sequence[Condition]) -> Iterator[str]:
    """A line that only begins a statement says little, so its conditions follow it."""
    code = conditions[0].code
    if code and len(code) <= 2 * _WIDEST:
        yield label + code
        if not code.endswith(("(", "<-")):
            return
        label = " " * (len(label) + 2)
    yield from (label + text for text in dict.fromkeys(each.text for each in conditions))


def _miss(miss: Miss) -> Iterator[str]:
    yield from _blame(f"{miss.rule}: " if miss.rule else "", miss)
    for other in miss.also:
        yield from _blame("and ", other)
    for fact in miss.facts:
        yield from _indented("  ", _tree(replace(fact, conditions=()), 1))
    for cause in miss.because:
        first, *rest = _miss(cause)
        yield f"  └─ {first}"
        yield from _indented("     ", rest)
    if miss.similar:
        yield f"  ({miss.similar:,} more failed here too)"


def _blame(opening: str, miss: Miss) -> Iterator[str]:
    yield opening + miss.text
    if (condition := miss.condition) and condition.line:
        yield from _quoted(f"  {condition.file}:{condition.line} | ", [condition])


def _wrapped(text: str) -> Iterator[str]:
    while len(text) > _WIDEST and (at := text.rfind(", ", 0, _WIDEST)) > 0:
        yield text[: at + 1]
        text = text[at + 2 :]
    if text:
        yield text


def _note(note: str | None) -> list[str]:
    return ["", *(f"note: {each}" for each in note.split("\n"))] if note else []


def _indented(prefix: str, lines: Iterable[str]) -> Iterator[str]:
    return (prefix + each for each in lines)


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(printable(each).rstrip() for each in lines)
