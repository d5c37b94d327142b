"""Explains a result that is older than the past in memory, by replaying the store up to it."""

from contextlib import closing
from dataclasses import replace

from fyke.analysis.explain import questions
from fyke.analysis.explain.answers import Reason
from fyke.model.rehearsal import rehearsal
from fyke.session.changes import rows_of
from fyke.session.engine import Engine
from fyke.session.options import Options, limits_of
from fyke.session.replaying import opened, prepared, replayed
from fyke.session.ruleset import RuleSet

_NOTE = "this comes from a replay of the store, under the rules as they are now"


def why_in_store(rules: RuleSet, url: str, id: str, options: Options) -> Reason | None:
    """None if these rules do not make it. No more than the run's `history` is kept on the way."""
    size = max(options.history // 8, 1)
    with rehearsal(), opened(url, None, None, None) as stored:
        network, own = prepared(rules, replace(limits_of(options), history=options.history), stored)
        with closing(Engine(rules, network, own, lambda reject: None)) as engine:
            for changes in replayed(stored, engine, network.program, size=size, drain=False):
                if any(each.id == id for each in rows_of(changes)):
                    past = engine.recording()
                    break
            else:
                return None
    found = questions.why(past, id)
    return replace(found, note="\n".join(filter(None, (found.note, _NOTE))))
