"""The rows of SONA on one machine: beside Drools, its peak memory, and its response time."""

import json
import subprocess
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import drools, engine
from benchmarks.report import Row, Settings, rate
from benchmarks.trials import BenchmarkError, Run, Trial, compare
from fyke.bench import embedded
from fyke.bench.flowers import BLOCK, Flowers
from fyke.bench.sona import FLOWER, Sona

Shape = tuple[int, int, int]
SHAPES: dict[str, Shape] = {"small": (3, 2, 1), "large": (100, 100, 99)}
SIZES = (10_000_000, 5_000_000, 1_000_000, 100_000, 10_000)
FLOOR = 5
GIGABYTES, PATIENCE = 8, 20
"""What Drools has for one run, in heap and in seconds."""
RATE, SOLUTIONS = 50_000, 100


def beside_drools(shape: Shape, settings: Settings) -> Row:
    """At the largest size that Drools finishes."""
    notes = []
    for d in (settings.flowers, *(each for each in SIZES if each < settings.flowers)):
        sona = Sona(*shape, d)
        if settings.fyke_only:
            [ours] = compare({"fyke": own_trial(sona)}, settings.runs)
            return Row(ours.matches, rate("fyke", ours, d))
        try:
            with drools_trial(sona) as peer:
                theirs, ours = compare({"Drools": peer, "fyke": own_trial(sona)}, settings.runs)
        except drools.Unfinished as reason:
            notes.append(f"Drools did not finish d = {d:,}: {reason}")
            continue
        notes.append(f"{sona}: fyke {ours.cost:.2f} s, Drools {theirs.cost:.2f} s")
        rates = rate("fyke", ours, d), rate("Drools", theirs, d)
        return Row(ours.matches, *rates, theirs.cost / ours.cost, FLOOR, notes=tuple(notes))
    raise BenchmarkError("; ".join(notes))


def memory(settings: Settings) -> Row:
    sona = Sona(*SHAPES["large"], settings.flowers)
    found = by_command(sona)
    note = f"{sona}: {found['seconds']:.2f} s, after {found['planning_seconds']:.2f} s of planning"
    used = found["peak_bytes"] / 1e9
    sizes = f"peak {used:.2f} GB", f"allowed {GIGABYTES} GB"
    return Row(found["matches"], *sizes, used / GIGABYTES, ceiling=1, notes=(note,))


def response(settings: Settings, *options: object) -> Row:
    sona = Sona(*SHAPES["small"], settings.flowers // 20, RATE, SOLUTIONS)
    found = by_command(sona, *options)
    times = (f"{name} {found[f'{name}_response_seconds']:.3f} s" for name in ("mean", "max"))
    note = f"{sona} took {found['seconds']:.1f} s on the {found['runtime']} runtime"
    return Row(found["matches"], *times, notes=(note,))


def by_command(sona: Sona, *options: object) -> dict[str, Any]:
    """The figures of `fyke bench sona`, in a process of its own."""
    shape = ["-g", sona.g, "-a", sona.a, "-b", sona.b, "-d", sona.d, "--solutions", sona.solutions]
    words = [*shape, *(["-s", sona.s] if sona.s else []), *options, "--format=json"]
    command = [sys.executable, "-m", "fyke", "bench", "sona", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise BenchmarkError(f"fyke bench sona stopped: {done.stderr[-2000:]}")
    return json.loads(done.stdout)


def own_trial(sona: Sona) -> Trial:
    rules = engine.load_text(sona.rules(), ".py")
    batch = 500_000 if sona.g < 10 else 1_000_000  # Each garden adds to the fixed cost of one.

    def run() -> Run:
        _, found = engine.timed(
            lambda: embedded.at_once(sona, rules, runtime="batch", batch_size=batch), threads=1
        )
        return Run(found.seconds, len(found.varieties), sum(found.varieties))

    return run


def drools_trial(sona: Sona) -> AbstractContextManager[Trial]:
    fields = ["variety", *sona.traits]

    def write(folder: Path) -> None:
        (folder / "fields").write_text("\n".join(fields))
        with (folder / "rows").open("wb") as file:
            for batch in Flowers(sona).batches(BLOCK):
                columns = np.array([batch[name].to_numpy() for name in fields], "<i4")
                file.write(np.ascontiguousarray(columns.T))

    heap = (f"-Xms{GIGABYTES}g", f"-Xmx{GIGABYTES}g", "-XX:+ExitOnOutOfMemoryError")
    options = ("-XX:+UseParallelGC", *heap)
    return drools.running(drl(sona), write, ("rows", FLOWER), options, PATIENCE)


def drl(sona: Sona) -> str:
    """Drools hashes a garden's first test. The others are one function, not a node each."""
    lines = ["package bench;", "global java.util.List results;", f"declare {FLOWER}"]
    lines += [*(f"    {name} : int" for name in ("variety", *sona.traits)), "end"]
    patterns = []
    for n in range(sona.g):
        tests = [f"{name} == {value}" for name, value in sona.requirements(n)]
        if len(tests) > 2:
            rest = " && ".join(f"f.getP{test[1:].replace(' ', '() ', 1)}" for test in tests[1:])
            lines.append(f"function boolean suits{n}({FLOWER} f) {{ return {rest}; }}")
            tests[1:] = [f"suits{n}(this)"]
        tests += [f"variety == $f{n - 1}.variety"] if 0 < n <= sona.b else []
        patterns.append(f"    $f{n} : {FLOWER}({', '.join(tests)})")
    lines += ["rule sona when", *patterns, "then results.add($f0.getVariety()); end"]
    return "\n".join(lines) + "\n"
