"""All of some input as a recording, for a command that explains a run and does not make it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from fyke.analysis.explain.recording import Recording
from fyke.ingress import Source
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.session.bindings import check_bound
from fyke.session.entrance import ingress_for
from fyke.session.options import MOST, Options
from fyke.session.past import Past
from fyke.session.records import Records
from fyke.session.ruleset import RuleSet, plan_of


def recording_of(
    rules: RuleSet,
    options: Options,
    sources: Sequence[Source],
    facts: Sequence[Source],
    drain: bool,
) -> Recording:
    program = plan_of(rules, options.revise_within, facts).program
    check_bound(program)
    past = Past(program, replace(options, history=MOST), None)
    records = Records(rules, program)
    with closing(ingress_for(program, past.reject, records, options, None, past=past)) as ingress:
        if program.facts:
            past.append([Step(DAWN, program.facts)])
        past.append(ingress.reference(facts))
        for steps in ingress.run(sources):
            past.append(steps)
    return replace(past.recording(), drains=drain)
