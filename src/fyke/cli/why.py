"""`fyke why`: reads all the input, and explains one result or one silence."""

import json
from argparse import Namespace
from typing import BinaryIO

from fyke.cli.paths import source_of
from fyke.cli.rules import options_in, rules_of
from fyke.cli.run import inputs_in
from fyke.cli.streams import counted, say
from fyke.model.errors import UsageError
from fyke.session.ruleset import plan_of


def why(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.analysis.explain import questions
    from fyke.session.recording import recording_of

    rules, where = rules_of(given), dict(given.where)
    if len(where) < len(given.where):
        raise UsageError("--where names a field twice; give each field one value")
    types = plan_of(rules).program.types
    facts = [source_of(word, types) for word in given.facts]
    sources = [source_of(word, types) for word in inputs_in(given)]
    if any(each.url for each in sources):
        raise UsageError("a live source never ends; ask about a file, or ask `fyke serve`")
    recording = recording_of(rules, options_in(given), sources, facts, given.drain)
    answer = (
        questions.why(recording, given.id)
        if given.silent is None
        else questions.why_not(recording, given.silent, where)
    )
    text = json.dumps(answer.to_dict(), indent=2) if given.format == "json" else str(answer)
    stdout.write(f"{text}\n".encode())
    if recording.rejects:
        say(f"{counted(len(recording.rejects), 'record')} rejected; `fyke run` gives the reasons")
    return 3 if recording.rejects else 0
