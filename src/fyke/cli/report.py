"""The closing summary of a run. It has a line for everything that happened to some record."""

from collections.abc import Iterable, Mapping

from fyke.io.writers.terminal import printable
from fyke.model.prose import counted
from fyke.session import Stats

_NAMES_SHOWN = 12


def report(stats: Stats, missing: Iterable[str] = (), *, drained: bool = False) -> str:
    """`missing` are remarks on what the run was not given."""
    work = f"in {stats.seconds:,.2f} s on the {stats.runtime} runtime"
    advice = "set during --drain, or past the year 9999" if drained else "--drain runs those"
    lines = [
        ("read", f"{counted(stats.read, 'record')} {work}"),
        ("results", _by_name(stats.added) or "0"),
        ("withdrawn", _by_name(stats.withdrawn)),
        ("rejected", _by_name(stats.rejected)),
        ("skipped", _by_name(stats.skipped, " that no rule reads")),
        ("skipped", _some(stats.skipped_lines, "line", "with no record")),
        ("redelivered", _some(stats.redelivered, "record", "dropped")),
        ("held", _some(stats.held, "record", "within --max-delay, not yet matched")),
        ("pending", _some(stats.pending, "timer", f"not yet due; {advice}")),
        *(("missing", each) for each in missing),
    ]
    return "\n".join(f"{label:<12}{text}" for label, text in lines if text)


def _some(count: int, noun: str, remark: str) -> str:
    return f"{counted(count, noun)} {remark}" if count else ""


def _by_name(counts: Mapping[str, int], remark: str = "") -> str:
    if not counts:
        return ""
    largest = sorted(counts.items(), key=lambda pair: -pair[1])
    names = [f"{printable(name)} {count:,}" for name, count in largest[:_NAMES_SHOWN]]
    if rest := largest[_NAMES_SHOWN:]:
        names.append(
            f"and {sum(count for _, count in rest):,} of {counted(len(rest), 'other type')}"
        )
    return f"{sum(counts.values()):,}{remark} ({', '.join(names)})"
