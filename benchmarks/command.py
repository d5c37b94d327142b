"""The command line. Its status is 0 only if every row asked for was measured and kept its bound."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence

from benchmarks.rows import ROWS, Row, Settings, select
from benchmarks.trials import BenchmarkError

LINE = "{:<16}{:>11}  {:<19}{:<20}{:>7}  {}"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = ArgumentParser("python -m benchmarks", description="Measures fyke beside Drools.")
    add = parser.add_argument
    add("names", nargs="*", type=_rows, metavar="NAME", help=f"{', '.join(ROWS)} or memory")
    add("--events", type=_positive, default=2_000_000, metavar="N", help="default: %(default)s")
    add("--runs", type=_positive, default=3, metavar="N", help="after a warm-up; default: 3")
    add("--fyke-only", action="store_true", help="leave Drools out, as for profiling")
    options = parser.parse_args(arguments)
    settings = Settings(options.events, options.runs, options.fyke_only)

    print(f"{settings.events:,} events; the median of {settings.runs} after a warm-up")
    print(LINE.format("row", "matches", "measured", "against", "ratio", "bound"), flush=True)
    failed = False
    for name in [name for group in options.names for name in group] or ROWS:
        try:
            row = ROWS[name](settings)
        except BenchmarkError as error:
            failed = True
            print(f"{name:<16}FAILED: {error}", flush=True)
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
    return LINE.format(name, f"{row.matches:,}", row.measured, row.against, ratio, bound).rstrip()


def _rows(name: str) -> list[str]:
    if rows := list(select(name)):
        return rows
    raise ArgumentTypeError(f"no row is named {name!r}; choose from {', '.join(ROWS)} or memory")


def _positive(text: str) -> int:
    if not text.replace("_", "").isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
