"""Holds output against what a test expects, and says how they differ."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from fyke.analysis.explain.answers import WhyNot
from fyke.io.writers.terminal import printable
from fyke.model.errors import suggestion
from fyke.model.rejects import Reject
from fyke.testing.pairing import Pairing, wrong_keys
from fyke.testing.records import Record, brief, fields_of, net, plain, text_of
from fyke.testing.values import Values

_MOST_SHOWN, _MOST_EXPLAINED, _MOST_LIKENED = 20, 3, 200


@dataclass(frozen=True, slots=True)
class Expectation:
    records: Sequence[Record]
    types: Collection[str] | None = None
    ordered: bool = False
    rejects: Sequence[str] = ()
    """The reason of each."""


@dataclass(frozen=True, slots=True)
class Difference:
    kind: str
    """`missing`, `unexpected`, `changed`, `order`, `rejected` or `not rejected`."""
    text: str
    expected: Record | None = None
    found: Record | None = None
    details: Sequence[str] = ()
    why_not: WhyNot | None = field(default=None, repr=False)

    def _lines(self) -> Iterator[str]:
        yield printable(f"{self.kind:<12} {self.text}")
        below = [*self.details, *filter(None, str(self.why_not or "").split("\n"))]
        yield from (f"    {printable(each)}" for each in below)

    def to_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("expected", "found", "details")}
        parts = {name: plain(each) for name, each in parts.items() if each}
        why_not = {"why_not": self.why_not.to_dict()} if self.why_not else {}
        return {"kind": self.kind, "text": self.text, **parts, **why_not}


def lines_of(found: Sequence[Difference]) -> list[str]:
    lines = [line for each in found[:_MOST_SHOWN] for line in each._lines()]
    rest = Counter(each.kind for each in found[_MOST_SHOWN:])
    return lines + [f"... and {count:,} more: {kind}" for kind, count in rest.items()]


def differences(
    expected: Expectation,
    output: Sequence[Record],
    rejects: Sequence[Reject],
    values: Values,
    explain: Callable[[Record], WhyNot | str],
) -> list[Difference]:
    """`output` has every change. It is netted unless a record that is expected says `@op`."""
    wanted, types = expected.records, expected.types
    found = [each for each in output if types is None or each["@type"] in types]
    found = found if any("@op" in each for each in wanted) else net(found)
    pairing = Pairing(values, wanted, found)
    spare = dict.fromkeys(pairing.unexpected)
    own, explained = list(_of_rejects(expected.rejects, rejects)), 0
    for count, record in enumerate(wanted[number] for number in pairing.missing):
        near = _nearest(values, record, found, spare) if count < _MOST_LIKENED else None
        if near is not None:
            del spare[near]
            own.append(_changed(values, record, found[near]))
            continue
        cause = _withdrawal(values, record, output) if count < _MOST_SHOWN else None
        if not cause and explained < _MOST_EXPLAINED and record.get("@op") != "-":
            answer, explained = explain(record), explained + 1
            if isinstance(answer, WhyNot):
                own.append(Difference("missing", text_of(record), record, why_not=answer))
                continue
            cause = answer
        own.append(Difference("missing", text_of(record), record, details=[cause] if cause else ()))
    for each in (found[at] for at in spare):
        causes = ", ".join([*each["@causes"][:8], *["..."] * (len(each["@causes"]) > 8)])
        origin = f"by rule {each['@rule']}" + f", from {causes}" * bool(causes)
        own.append(Difference("unexpected", text_of(brief(each)), None, each, [origin]))
    if expected.ordered and not (pairing.missing or pairing.unexpected):
        own += _of_order(values, wanted, found)
    return own


def _nearest(
    values: Values, wanted: Record, found: Sequence[Record], spare: Collection[int]
) -> int | None:
    """A spare result that is likelier to be this one gone wrong than another."""
    kind = wanted["@type"], wanted.get("@op", "+")
    own = [at for at in spare if (found[at]["@type"], found[at]["@op"]) == kind][:_MOST_LIKENED]
    counts = {at: len(wrong_keys(values, wanted, found[at])) for at in own}
    best = min(counts, key=counts.__getitem__, default=None)
    keys = len(wanted.keys() - {"@type", "@op"})
    return best if best is not None and counts[best] <= max(1, keys // 2) else None


def _changed(values: Values, wanted: Record, found: Record) -> Difference:
    details = [
        f"{key}: expected {text_of(wanted[key])}, found {text_of(found[key])}"
        if key in found
        else f"{key}: the result has no such field; {suggestion(key, fields_of(found))}"
        for key in wrong_keys(values, wanted, found)
    ]
    return Difference("changed", text_of(wanted), wanted, found, details)


def _withdrawal(values: Values, wanted: Record, output: Sequence[Record]) -> str | None:
    gone = {**wanted, "@op": "-"}
    if "@op" not in wanted and any(not wrong_keys(values, gone, each) for each in output):
        return 'it was output, and then withdrawn; give "@op" to expect both changes'
    return None


def _of_order(
    values: Values, wanted: Sequence[Record], found: Sequence[Record]
) -> Iterator[Difference]:
    for number, (own, other) in enumerate(zip(wanted, found, strict=True), 1):
        if wrong_keys(values, own, other):
            details = [f"expected {text_of(own)}", f"found    {text_of(brief(other))}"]
            yield Difference("order", f"result {number} is out of place", own, other, details)
            return


def _of_rejects(reasons: Sequence[str], rejects: Sequence[Reject]) -> Iterator[Difference]:
    left = Counter(reasons)
    for each in rejects:
        left[each.reason] -= 1
        if left[each.reason] < 0:
            place = f"{each.source}:{each.position}: " if each.position else ""
            yield Difference("rejected", f"{place}{each.reason}: {each.message}")
    for reason in left.elements():
        yield Difference("not rejected", f"a reject for the reason {reason!r} was expected")
