"""`fyke.diff`: two rule sets on the same past. Both runs are rehearsals, which nothing notices."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import Unpack

from fyke.analysis.diff import Diff
from fyke.model.errors import UsageError
from fyke.session.comparing.inputs import on_sources, shared_sources
from fyke.session.comparing.recordings import on_recording
from fyke.session.comparing.sides import EXAMPLES
from fyke.session.comparing.stores import on_store
from fyke.session.idle import OF_LIVE_INPUT, OF_READING, warn_of_idle
from fyke.session.loading import load
from fyke.session.options import Settings, instant_of, options_of
from fyke.session.ruleset import RuleSet
from fyke.session.sources import Inputs

__all__ = ["diff", "on_recording", "on_sources", "on_store"]

_Path = str | os.PathLike[str]


def diff(
    old: RuleSet | _Path | Sequence[_Path],
    new: RuleSet | _Path | Sequence[_Path],
    inputs: Inputs | None = None,
    *,
    facts: Inputs | None = None,
    drain: bool = False,
    examples: int = EXAMPLES,
    run: int | str | None = None,
    from_: datetime | str | None = None,
    to: datetime | str | None = None,
    **settings: Unpack[Settings],
) -> Diff:
    """What the `new` rules would add to the output of the `old`, remove from it and change in it.

    Each is a rule set, or the paths to load one from. The data is `inputs` and `facts`, as for
    `RuleSet.run`; or else what an earlier `run` kept in a `store`, between `from_` and `to`.
    No call is made. The answer has up to `examples` of each kind of difference for each rule.
    """
    if type(examples) is not int or examples < 0:
        raise UsageError(f"examples is a whole number from 0 up, not {examples!r}")
    options, rules = options_of(settings), (_loaded(old), _loaded(new))
    if (options.store is None) == (inputs is None and facts is None):
        raise UsageError("give the data to compare on: inputs or facts, or else store=, not both")
    warn_of_idle(options, "in a diff", "threads", "history", "retention")
    if options.store is not None:
        warn_of_idle(options, "on stored input", *OF_READING, *OF_LIVE_INPUT)
        url, span = os.fspath(options.store), (instant_of("from_", from_), instant_of("to", to))
        return on_store(
            *rules, url, None if run is None else str(run), examples, options, drain, span
        )
    if (run, from_, to) != (None, None, None):
        raise UsageError("run, from_ and to choose a part of a store; give store= too")
    sources, reference = shared_sources(rules, inputs), shared_sources(rules, facts)
    return on_sources(*rules, sources, reference, options, drain, examples)


def _loaded(rules: RuleSet | _Path | Sequence[_Path]) -> RuleSet:
    if isinstance(rules, RuleSet):
        return rules
    paths = rules if isinstance(rules, list | tuple) else [rules]
    if not all(isinstance(each, str | os.PathLike) for each in paths):
        raise UsageError(f"a {type(rules).__name__} is not rules; give a RuleSet, or paths")
    return load(*paths)
