"""Compares fyke and Drools on rule files of your own: `python -m tests.drools FOLDER...`."""

import argparse
import json
import re
import runpy
import sys
from pathlib import Path

from tests.drools import comparing, on_drools
from tests.drools.jobs import Job

LAYOUT = """a folder holds:
  *.drl          one rule file
  facts.jsonl    records for the first step (optional, as are the rest)
  steps.jsonl    a step to a line: a record, or an array of them; times are milliseconds
  **/*.java      host classes, for Drools
  bind.py        host names, for fyke
  globals.json   an object of values for both; bind.py overrides it for fyke"""


def read_job(folder: Path) -> Job:
    def lines(name: str) -> list:
        text = (folder / name).read_text(encoding="utf-8") if (folder / name).exists() else ""
        return [json.loads(line) for line in text.splitlines() if line.strip()]

    [rules] = folder.glob("*.drl")
    steps = [step if isinstance(step, list) else [step] for step in lines("steps.jsonl")]
    java = {}
    for path in sorted(folder.rglob("*.java")):
        source = path.read_text(encoding="utf-8")
        java[".".join([*re.findall(r"package\s+([\w.]+)\s*;", source), path.stem])] = source
    bind, values = folder / "bind.py", folder / "globals.json"
    names = runpy.run_path(str(bind)) if bind.exists() else {}
    return Job(
        rules.read_text(encoding="utf-8-sig"),
        [lines("facts.jsonl"), *steps],
        java,
        {name: value for name, value in names.items() if not name.startswith("_")},
        json.loads(values.read_bytes()) if values.exists() else {},
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=LAYOUT, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--drools-only", action="store_true", help="show what Drools does")
    arguments = parser.parse_args()
    jobs = [read_job(folder) for folder in arguments.folders]
    status = 0
    for folder, job, trace in zip(arguments.folders, jobs, on_drools.run(jobs), strict=True):
        firings = [firing for step in trace.steps for firing in step.firings]
        errors = filter(None, [trace.refused, *(step.error for step in trace.steps)])
        print(f"{folder}: {len(firings)} firings on Drools", *errors, sep="\n")
        if arguments.drools_only:
            print(*map(json.dumps, firings), sep="\n")
        elif found := comparing.differences(job, trace):
            print(*found, sep="\n")
            status = 1
        else:
            print("fyke does the same")
    return status


sys.exit(main())
