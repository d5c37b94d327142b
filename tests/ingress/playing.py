"""Plays a run of live sources on a wall clock that only its own waits move."""

from contextlib import ExitStack
from unittest.mock import patch

from fyke import Delivery
from tests.ingress.harness import SECOND, opened

_WATCHES = ("ingress.merge", "ingress.live", "ingress.subscriptions", "io.follow")


class _Over(Exception):
    pass


class Play:
    """`script` is a generator that acts at a rest, and yields the seconds until it acts again."""

    def __init__(self, rules, parts=None, **options):
        self.ingress, self.outcome = opened(rules, **options)
        if parts:
            self.ingress.restore(parts)
        self.now, self.timers, self.receiver = 1_000.0, [], Scripted(self)
        self.checkpoint = None

    @property
    def ids(self):
        return [fact.id for fact in self.outcome.facts]

    def sleep(self, seconds):
        self.now += seconds

    def run(self, script, *sources):
        due = self.now

        def rest():
            nonlocal due
            self.now += 1e-4
            if self.now >= due:
                if (pause := next(script, None)) is None:
                    self.checkpoint = self.ingress.export()
                    self.ingress.acknowledge()
                    raise _Over
                due = self.now + pause

        def next_timer():
            return min(
                (t * SECOND for t in self.timers if t * SECOND >= self.ingress.clock), default=None
            )

        with ExitStack() as stack:
            for module in _WATCHES:
                stack.enter_context(patch(f"fyke.{module}.monotonic", lambda: self.now))
            for module in ("ingress.merge", "io.follow"):
                stack.enter_context(patch(f"fyke.{module}.sleep", self.sleep))
            stack.enter_context(patch("fyke.io.transports.open_receiver", self.receiver.open))
            try:
                for steps in self.ingress.run(sources, rest=rest, next_timer=next_timer):
                    self.outcome.take([steps])
            except _Over:
                pass
        return self


class Scripted:
    """A receiver whose partitions are lists. A message's position is `step` times its index."""

    def __init__(self, play):
        self._play, self.logs, self.taken = play, {}, {}
        self.away, self.ended, self.step = set(), False, 1
        self.acknowledged = self.started = None

    def open(self, url, run, positions):
        self.started = positions
        self.taken = {name: at // self.step + 1 for name, at in positions.items()}
        return self

    def partitions(self):
        return list(self.logs)

    def receive(self, partition, limit, timeout):
        first, is_away = self.taken.get(partition, 0), partition in self.away
        messages = [] if is_away else self.logs[partition][first : first + limit]
        self.taken[partition] = stop = first + len(messages)
        self._play.sleep(0 if messages else timeout)
        idle = not is_away and stop == len(self.logs[partition])
        positions = [self.step * at for at in range(first, stop)]
        return Delivery(messages, positions, idle=idle, ended=idle and self.ended)

    def acknowledge(self, positions):
        self.acknowledged = positions

    def close(self):
        pass
