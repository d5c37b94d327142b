"""Events that are found to be idle can be left out of the runtime, and nothing shows it."""

from functools import cache
from itertools import product

from fyke.model.steps import Fact
from fyke.runtime.rete.source import Source
from tests.effort import seeds
from tests.laws.cases import agenda_case, rule_set_case
from tests.laws.checking import Engine, check
from tests.laws.outcomes import start_rete


def idling(idle):
    """The RETE runtime, less the steps of idle events. Those go to `idle`."""

    def start(program, _, **options):
        runtime = start_rete(program, True, **options)
        take = runtime._stepper.take

        @cache
        def waking(name):
            source = Source("values", "end")
            source.line(f"return {runtime.write_waking(source, name, 'values', 'end')}")
            return source.build()

        def is_needed(step):
            match step.changes:
                case [Fact() as event] if event.start == event.end == step.clock:
                    if not waking(event.type)(event.values, event.end):
                        idle.append(event)
                        runtime.memory.clock = event.end
                        return False
            return True

        if runtime.takes_events:
            runtime._stepper.take = lambda steps: take(e for e in steps if is_needed(e[1]))
        return runtime

    return Engine(start)


def test_the_output_is_that_of_the_reference():
    idle = []
    for number, make in product(seeds(40), [rule_set_case, agenda_case]):
        check(make(number), idling(idle))
    assert idle
