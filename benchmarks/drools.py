"""Times Drools in a JVM that holds the compiled rules and the facts as objects between runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pyarrow import csv

from benchmarks import harness
from benchmarks.rulebases import RuleBase
from benchmarks.streams import Tables, in_milliseconds
from benchmarks.trials import Trial
from benchmarks.workloads import Workload

PROJECT = Path(__file__).parent / "jvm"
Unfinished = harness.Unfinished


def trial(workload: Workload, tables: Tables) -> AbstractContextManager[Trial]:
    timed = {name: in_milliseconds(table) for name, table in tables.items()}
    return _harness(workload.drl, timed, workload.drools_input, str(workload.drools_batch))


def rule_base_trial(base: RuleBase) -> AbstractContextManager[Trial]:
    mode = "load" if base.times_loading else "fire"
    # Without a pattern of their type, Drools does not list the results among its facts.
    drl = f"{base.drl}\nquery results {base.result}() end\n"
    return _harness(drl, base.facts, mode, base.result, base.summed)


def _harness(drl: str, tables: Tables, *arguments: str) -> AbstractContextManager[Trial]:
    def write(folder: Path) -> None:
        for type_name, table in tables.items():
            unquoted = csv.WriteOptions(quoting_style="none")
            csv.write_csv(table, folder / f"{type_name}.csv", unquoted)

    return running(drl, write, arguments)


@contextmanager
def running(
    drl: str,
    write: Callable[[Path], None],
    arguments: Sequence[str],
    options: Sequence[str] = harness.JVM_OPTIONS,
    patience: float | None = None,
) -> Iterator[Trial]:
    """`write` puts the data in a folder. A run that takes over `patience` seconds is ended."""
    with TemporaryDirectory(prefix="fyke-bench-") as name:
        Path(name, "rules.drl").write_text(drl)
        write(Path(name))
        main = ["bench.Main", name, *arguments]
        with harness.running("Drools", PROJECT, main, options, patience) as run:
            yield run
