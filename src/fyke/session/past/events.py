"""Events that came by a shortcut, as the past keeps them: a flat list, with no object for each."""

from datetime import UTC, datetime
from typing import Any

from fyke.ingress.bookmarks import SESSION
from fyke.model.steps import Fact, Step, positional_id
from fyke.model.times import to_micros
from fyke.model.types import Value


class Events(list[Any]):
    """Stands for a step of each of some events, which would take far longer to make and to free.

    They lie end to end: the values of each, its type, its id or position, its time, and its width.
    """

    def steps(self, only_last: bool = False) -> list[Step]:
        steps, stop = list[Step](), len(self)
        while stop and not (only_last and steps):
            name, id, end, width = self[stop - 4 : stop]
            id = id if isinstance(id, str) else positional_id(SESSION, id)
            end = to_micros(end) if isinstance(end, datetime) else end
            stop -= 4 + width
            values = tuple(map(_in_utc, self[stop : stop + width]))
            steps.append(Step(end, (Fact(name, id, values, end, end),)))
        return steps[::-1]


def _in_utc(value: Value) -> Value:
    return value.astimezone(UTC) if type(value) is datetime else value
