"""The closing summary of a run. It has a line for everything that happened to some record."""

from collections.abc import Mapping

from fyke.cli.streams import counted
from fyke.io.writers.terminal import printable
from fyke.session import Summary

_NAMES_SHOWN = 12


def report(summary: Summary) -> str:
    work = f"in {summary.seconds:,.2f} s on the {summary.runtime} runtime"
    lines = [
        ("read", f"{counted(summary.read, 'record')} {work}"),
        ("results", _by_name(summary.added) or "0"),
        ("withdrawn", _by_name(summary.withdrawn)),
        ("rejected", _by_name(summary.rejected)),
        ("skipped", _by_name(summary.skipped, " that no rule reads")),
        ("skipped", _some(summary.skipped_lines, "line", "with no record")),
        ("redelivered", _some(summary.redelivered, "record", "dropped")),
        ("held", _some(summary.held, "record", "within --max-delay, not yet matched")),
        ("pending", _some(summary.pending, "timer", "not yet due; --drain runs those")),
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
