"""The command line. Its status is 0 only if every row asked for was measured and kept its bound."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence

from benchmarks.goals import goal_of
from benchmarks.report import Row, Settings
from benchmarks.rows import ROWS, select
from benchmarks.trials import BenchmarkError

LINE = "{:<19} {:>10}  {:<27} {:<24} {:>7}  {:<18} {}"
HEADINGS = "row", "matches", "measured", "against", "ratio", "goal", "bound"
NAMES = f"{', '.join(ROWS)}, or the part of a name before its /"
SIZES = {
    "events": 2_000_000,
    "guests": 128,
    "flows": 1_000_000,
    "rules": 1_000,
    "flowers": 10_000_000,
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = ArgumentParser("python -m benchmarks", description="Measures fyke beside its peers.")
    add = parser.add_argument
    add("names", nargs="*", type=_rows, metavar="NAME", help=NAMES)
    for name, default in SIZES.items():
        add(f"--{name}", type=_positive, default=default, metavar="N", help="default: %(default)s")
    add("--runs", type=_positive, default=3, metavar="N", help="after a warm-up; default: 3")
    add("--fyke-only", action="store_true", help="leave the peers out, as for profiling")
    options = vars(parser.parse_args(arguments))
    groups = options.pop("names")
    settings = Settings(**options)

    sizes = ", ".join(f"{options[name]:,} {name}" for name in SIZES)
    print(f"{sizes}; the median of {settings.runs} after a warm-up")
    print(LINE.format(*HEADINGS), flush=True)
    failed = False
    for name in [name for group in groups for name in group] or ROWS:
        try:
            row = ROWS[name](settings)
        except BenchmarkError as error:
            failed = True
            print(f"{name:<19} FAILED: {error}", flush=True)
        else:
            failed |= row.missed
            print(_line(name, row), flush=True)
    return int(failed)


def _line(name: str, row: Row) -> str:
    ratio = "" if row.ratio is None else f"{row.ratio:.2f}"
    verdict = "MISSED" if row.missed else "ok"
    bound = ""
    if row.floor is not None:
        bound = f"at least {row.floor}: {verdict}"
    elif row.ceiling is not None:
        bound = f"at most {row.ceiling}: {verdict}"
    aim = ""
    if row.ratio is not None and (goal := goal_of(name)):
        aim = f"{goal.ratio}: {'reached' if goal.is_met_by(row.ratio) else 'not reached'}"
    line = LINE.format(name, f"{row.matches:,}", row.measured, row.against, ratio, aim, bound)
    return "\n    ".join([line.rstrip(), *row.notes])


def _rows(name: str) -> list[str]:
    if rows := list(select(name)):
        return rows
    raise ArgumentTypeError(f"no row is named {name!r}; choose from {NAMES}")


def _positive(text: str) -> int:
    if not text.replace("_", "").isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
