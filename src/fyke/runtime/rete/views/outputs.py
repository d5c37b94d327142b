"""What all outlets write: in their order within a step, and across a change of the outlets."""

from collections.abc import Callable, Mapping

from fyke.model.types import FactType
from fyke.model.views import Outlet, Row
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.views.answers import Answer, Report
from fyke.runtime.rete.views.order import as_text
from fyke.runtime.rete.views.records import Records
from fyke.runtime.snapshots.knowledge import HeldAnswer


class Outputs:
    def __init__(
        self, outlets: tuple[Outlet, ...], memory: WorkingMemory, types: dict[str, FactType]
    ) -> None:
        self.reports: list[Report] = []
        """Those of this step that are yet to be written."""
        self.unwritten: list[Report] | None = None
        """If there is one, the reports of complete steps go here, in order, and are not written."""
        self._outlets = {each.name: each for each in outlets}
        self._places = {name: at for at, name in enumerate(self._outlets)}
        self.records = {each.name: Records(each.type, memory, types) for each in outlets}
        self._memory, self._types = memory, types

    def write(self, clock: Callable[[], int], causes: list[str]) -> None:
        if len(reports := self.reports) > 1:
            reports.sort(key=lambda report: self._places[report[0]])
        if self.unwritten is not None:
            self.unwritten += reports
        else:
            for name, withdrawn, added in reports:
                outlet, records = self._outlets[name], self.records[name]
                if outlet.writes == "changes":
                    records.write_changes((withdrawn, added), outlet.feed)
                else:
                    records.write_events((withdrawn, added), outlet.feed, clock(), tuple(causes))
        reports.clear()

    def export(self, answers: Mapping[str, Answer]) -> dict[str, HeldAnswer]:
        return {
            name: HeldAnswer(
                outlet.type,
                dict(answers[name].copies),
                outlet.writes == "changes",
                outlet.feed.type if outlet.feed else None,
                self.records[name].last,
            )
            for name, outlet in self._outlets.items()
        }

    def carry_on(self, name: str, before: HeldAnswer | None) -> dict[Row, int]:
        """Gives the answer that the outlet's next output is the difference from."""
        if before is None:
            return {}
        self.records[name].last = before.last
        return before.copies if self._succeeds(name, before) else {}

    def withdraw_retired(self, held: Mapping[str, HeldAnswer]) -> None:
        """What an outlet has output or fed goes, unless one of its name carries on with it."""
        for name, before in held.items():
            carries_on = self._succeeds(name, before)
            feed = self._outlets[name].feed if carries_on else None
            if not before.stands or (carries_on and before.fed == (feed and feed.type)):
                continue
            own = Records(before.type, self._memory, self._types)
            values = sorted(before.copies, key=as_text)
            records = [(each, n) for each in values for n in range(before.copies[each], 0, -1)]
            if not carries_on:
                own.write_changes((records, []), None)
            for record in records:
                if before.fed:
                    own.take_back(before.fed, own.id_of(record))
                if feed and not self._types[feed.type].is_event:
                    own.feed(feed, own.id_of(record), record[0])

    def _succeeds(self, name: str, before: HeldAnswer) -> bool:
        return (
            (outlet := self._outlets.get(name)) is not None
            and before.type.fields == outlet.type.fields
            and before.stands == (outlet.writes == "changes")
        )
