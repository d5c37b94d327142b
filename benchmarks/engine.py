"""Times fyke as a user calls it: tables in, and a table with ids and causes out."""

import gc
from time import perf_counter

import pyarrow as pa

import fyke
from benchmarks.streams import Tables
from benchmarks.trials import Run, Trial
from benchmarks.workloads import RESULT, Workload


def trial(workload: Workload, tables: Tables, threads: int = 1) -> Trial:
    rules = fyke.load(workload.python_rules)

    def run() -> Run:
        gc.collect()
        cores = pa.cpu_count()
        pa.set_cpu_count(threads)  # Arrow has a pool of its own, as large as the machine.
        try:
            start = perf_counter()
            matches = rules.run(tables, runtime="batch", threads=threads).table(RESULT)
            return Run(perf_counter() - start, len(matches))
        finally:
            pa.set_cpu_count(cores)

    return run
