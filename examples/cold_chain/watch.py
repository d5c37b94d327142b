"""The first rule set of network.toml: a room that has been too warm for ten minutes."""

from dataclasses import dataclass
from datetime import datetime

import fyke
from fyke import Rule

rules = fyke.RuleSet()


@rules.event(time="ts")
@dataclass
class Reading:
    ts: datetime
    room: str
    celsius: float


@rules.fact(key="room")
@dataclass
class Room:
    room: str
    limit: float


@rules.rule
def warm(r: Rule, now: Reading, past: Reading, room: Room) -> None:
    """A reading comes every five minutes, so that is three in a row."""
    recent = r.window(past, past.room == now.room, last="10m", at=now)
    r.where(room.room == now.room, recent.count() == 3, recent.min(past.celsius) > room.limit)
    r.emit("Warm", room=now.room, peak=recent.max(past.celsius))
