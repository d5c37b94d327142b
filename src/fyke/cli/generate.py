"""`fyke spark generate`. It writes no job whose rules would not load from what it carries."""

import os
from argparse import Namespace
from collections.abc import Mapping
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from fyke.cli.paths import check_apart
from fyke.cli.rules import options_in, rules_of
from fyke.cli.streams import say
from fyke.io.sinks import STANDARD_OUTPUT
from fyke.io.sources import Source
from fyke.io.writers import check_writable
from fyke.model.errors import RuleError, UsageError
from fyke.session.engine import unbound_names
from fyke.session.ruleset import plan_of


def generate(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.analysis.stages import describe_stages
    from fyke.cluster.generate import carried, job_text
    from fyke.cluster.job import checked_buckets
    from fyke.planner.stages import lay_out

    buckets, revise_within = checked_buckets(given.buckets), options_in(given).revise_within
    with carried.watching() as opened:
        program = plan_of(rules_of(given), revise_within).program
    if program.unbound:
        raise UsageError(f"the job would need --bind for these:\n{unbound_names(program)}")
    paths = carried.needed([*given.rules, *given.bind, *given.carry], opened)
    for path in paths:
        if not path.is_file():
            raise UsageError(f"--carry takes files, and there is no file {path}")
    check_apart([Source(str(each)) for each in paths], [given.output], stdout.fileno())
    root = os.path.commonpath([each.parent for each in paths] or [Path()])

    def name_of(path: str | Path) -> str:
        return Path(os.path.relpath(path, root)).as_posix()

    files = {name_of(each): each.read_bytes() for each in paths}
    rules, bound = [*map(name_of, given.rules)], [*map(name_of, given.bind)]
    _check_whole(given, files, rules, bound)
    flags = {
        "policy": given.policy if any(name.endswith(".event") for name in files) else None,
        "entail": given.entail,
        "revise-within": given.revise_within,
        "buckets": buckets,
    }
    arguments = [*rules, *(word for name in bound for word in ("--bind", name))]
    arguments += (f"--{flag}={value}" for flag, value in flags.items() if value)
    plan = describe_stages(lay_out(program, buckets, revise_within))
    text = job_text(plan.replace(os.path.join(root, ""), ""), arguments, files).encode()
    if given.output in STANDARD_OUTPUT:
        stdout.write(text)
    else:
        check_writable(Path(given.output))
        Path(given.output).write_bytes(text)
        say(f"wrote {given.output}, which carries {', '.join(files) or 'no file'}")
    return 0


def _check_whole(
    given: Namespace, files: Mapping[str, bytes], rules: list[str], bound: list[str]
) -> None:
    with TemporaryDirectory(prefix="fyke-") as folder, redirect_stdout(StringIO()):
        for name, data in files.items():
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        moved = Namespace(**vars(given))
        moved.rules, moved.bind = ([os.path.join(folder, n) for n in own] for own in (rules, bound))
        try:
            rules_of(moved)
        except (RuleError, UsageError) as error:
            problem = str(error).replace(os.path.join(folder, ""), "")
            raise UsageError(
                "the rules do not load from the files that the job would carry; "
                f"add what they lack with --carry FILE\n{problem}"
            ) from None
