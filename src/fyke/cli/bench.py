"""`fyke bench sona`. It gives no figure unless the matches are exactly those that were planted."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TYPE_CHECKING, Any, BinaryIO

from fyke.cli.streams import write_answer
from fyke.cluster.sessions import check_installed, check_java
from fyke.model.errors import FykeError, UsageError
from fyke.model.prose import counted
from fyke.session import RuleSet, load
from fyke.session.ruleset import plan_of

if TYPE_CHECKING:
    from fyke.bench.figures import Figures
    from fyke.bench.sona import Sona


def bench(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.bench.figures import peak_bytes
    from fyke.bench.sona import Sona

    sona = Sona(given.g, given.a, given.b, given.d, given.s, given.solutions, given.seed)
    if given.master and given.runtime != "spark":
        raise UsageError("--master is for Spark; give --runtime spark too")
    if given.save:
        stdout.write(f"wrote {' and '.join(map(str, _save(sona, Path(given.save))))}\n".encode())
        return 0
    with TemporaryDirectory(prefix="fyke-sona-") as folder:
        (path := Path(folder, "sona_rules.py")).write_text(sona.rules())
        start = perf_counter()
        plan_of(rules := load(path))
        planning = perf_counter() - start
        figures = _measure(sona, rules, Path(folder), given)
    responses = figures.responses
    found = asdict(sona) | {
        "runtime": figures.runtime,
        "matches": len(figures.varieties),
        "planning_seconds": planning,
        "seconds": figures.seconds,
        "mean_response_seconds": responses and sum(responses) / len(responses),
        "max_response_seconds": responses and max(responses),
        "peak_bytes": None if given.runtime == "spark" else peak_bytes(),
        "stages": [asdict(each) for each in figures.stages],
    }
    write_answer(stdout, found if given.format == "json" else _table(sona, found))
    return 0


def _measure(sona: "Sona", rules: RuleSet, folder: Path, given: Namespace) -> "Figures":
    """The median run."""
    found = []
    with _trial(sona, rules, folder, given) as run:
        for _ in range(given.runs):
            found.append(run())
            if Counter(found[-1].varieties) != sona.planted:
                raise FykeError(
                    f"{sona} gave {len(found[-1].varieties):,} matches, which are not the "
                    f"{sona.planted.total():,} that were planted; this is a fault in fyke"
                )
    return sorted(found, key=lambda each: each.seconds)[len(found) // 2]


@contextmanager
def _trial(
    sona: "Sona", rules: RuleSet, folder: Path, given: Namespace
) -> Iterator[Callable[[], "Figures"]]:
    """A run to warm up has loaded and compiled all that the rules need."""
    if given.runtime == "spark":
        check_installed()
        check_java()
        from fyke.bench.on_spark import OnSpark
        from fyke.cli.spark.start import quiet_spark

        with quiet_spark(given.master) as spark:
            yield OnSpark(spark, sona, rules, folder).warmed_up()
    else:
        from fyke.bench.embedded import at_a_rate, at_once

        settings = {name: getattr(given, name) for name in ("runtime", "batch_size", "threads")}
        at_once(replace(sona, d=sona.least(1), solutions=1), rules, **settings)
        yield partial(at_a_rate if sona.s else at_once, sona, rules, **settings)


def _save(sona: "Sona", folder: Path) -> tuple[Path, Path]:
    from fyke.bench.flowers import Flowers

    folder.mkdir(parents=True, exist_ok=True)
    rules, data = folder / "sona_rules.py", folder / "flowers.parquet"
    rules.write_text(sona.rules())
    Flowers(sona).write(data, 0, sona.d)
    return rules, data


def _table(sona: "Sona", found: dict[str, Any]) -> str:
    tests, joins = counted(sona.g * sona.a, "alpha test"), counted(sona.g - 1, "join")
    lines = {
        "network": f"{tests} in {counted(sona.g, 'chain')}; {joins}, {sona.b} on a variable",
        "matches": f"{found['matches']:,}, as planted",
        "planning": f"{found['planning_seconds']:,.2f} s",
        "running": f"{found['seconds']:,.2f} s; {sona.d / found['seconds']:,.0f} flowers a second",
    }
    if sona.s:
        mean, most = found["mean_response_seconds"], found["max_response_seconds"]
        lines["response"] = f"{mean:,.3f} s on average; {most:,.3f} s at most"
    if found["peak_bytes"]:
        lines["memory"] = f"{found['peak_bytes'] / 2**20:,.0f} MiB at the peak"
    for number, stage in enumerate(found["stages"], 1):
        lines[f"stage {number}"] = (
            f"{counted(stage['tasks'], 'task')} of {stage['seconds']:,.2f} s in all, the longest "
            f"{stage['longest_seconds']:,.2f} s; {stage['written_bytes']:,} bytes shuffled"
        )
    head = f"{sona} on the {found['runtime']} runtime"
    return "\n".join([head, *(f"{label:<12}{text}" for label, text in lines.items())])
