"""All that docs/python.md offers, as a user would write it. It runs, and passes `mypy --strict`."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, assert_type
from zoneinfo import ZoneInfo

import pydantic

import fyke
from fyke import Query, Rule
from fyke.testing import Coverage, Scenario

rules = fyke.RuleSet()


class Channel(Enum):
    WEB = "web"
    SHOP = "shop"


@dataclass
class Spot:
    lat: float
    lon: float


@rules.event(time="ts", columns={"card": "CARD NO"})
@dataclass
class Payment:
    ts: datetime
    card: str
    amount: Decimal
    items: int = 1
    tip: Decimal | None = None
    note: str | None = None
    channel: Channel = Channel.WEB
    took: timedelta = timedelta()
    spot: Spot | None = None
    home: Spot = field(default_factory=lambda: Spot(0, 0))
    tags: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


@rules.event(time="ts", unit="ms")
class Reading(pydantic.BaseModel):
    ts: int
    sensor: str
    temp: float = pydantic.Field(alias="Temp")


@rules.event(time="start", end="end")
class Stay(TypedDict):
    start: datetime
    end: datetime
    room: Literal["a", "b"]
    guest: NotRequired[str]


@rules.fact(key="card", ttl="30d")
class Card(NamedTuple):
    card: str
    limit: Decimal
    expires: date


@rules.fact
@dataclass
class Parent:
    child: str
    parent: str


def notify(card: str, id: str) -> None:
    print(card, id)


def risk(amount: Decimal) -> float:
    return float(amount) / 100


@rules.rule(salience=1, select="recent")
def pair(r: Rule, a: Payment, b: Payment, between: Payment, c: Card) -> None:
    r.sequence(a, b, within=timedelta(minutes=5))
    r.where(a.card == b.card, c.card == a.card, b.amount > c.limit, b.channel == Channel.SHOP)
    r.where((a.items > 1) | (b.items > 1), (a.items < 9) & fyke.not_(b.items == 3))
    r.where(b.ts - a.ts < timedelta(minutes=4), abs(b.amount - a.amount) * 2 > 1)
    r.absent(between, between.card == a.card, between != a, after=a, before=b)
    r.emit("Pair", cards=[a.card, b.card], first=a, code=a.card[1:3], lat=a.home.lat)
    r.update(c, limit=round(c.limit / 2, 2))
    r.call(notify, a.card, id=r.result_id())


@rules.rule
def windows(r: Rule, p: Payment, past: Payment, later: Payment) -> None:
    w = r.window(past, past.card == p.card, last="1h", at=p)
    r.exists(later, later.card == p.card, after=p, within="10m")
    r.where(w.count() > 2, w.sum(past.amount) > 100, w.distinct(past.channel) > 1)
    r.where(w.max(past.ts) - w.min(past.ts) > timedelta(seconds=1), w.end() > w.start())
    assert_type(w.sum(past.items), int)
    assert_type(w.sum(past.tip), Decimal)
    assert_type(w.sum(past.took), timedelta)
    assert_type(w.mean(past.amount), Decimal)
    assert_type(w.mean(past.tip), Decimal)
    assert_type(w.mean(past.items > 1), float)
    assert_type(w.stddev(past.tip), float)
    assert_type(w.first(past.note), str)
    r.emit("Busy", last=w.last(past.channel), notes=w.collect(past.note))


@rules.rule
def rally(r: Rule, t: Reading) -> None:
    run = r.repeat(t, by=t.sensor, at_least=3, each=lambda a, b: b.temp > a.temp, gap="1m")
    r.once(by=t.sensor, cooldown="1h")
    r.emit("Rally", low=run.first(t.temp), high=t.temp**2)


@rules.rule
def hot(r: Rule, t: Reading) -> None:
    r.becomes(t, t.temp > 80, by=(t.sensor,))
    r.once(quiet="5m")
    r.emit("Hot", at=fyke.start_of(t), hour=fyke.hour(fyke.end_of(t)), of=fyke.id_of(t))


@rules.rule
def still_hot(r: Rule, t: Reading) -> None:
    r.held(t, t.temp > 80, by=t.sensor, for_="5m")
    r.emit("StillHot", sensor=t.sensor)


@rules.rule
def turnover(r: Rule, p: Payment) -> None:
    minute = r.tumbling(p, p.amount > 0, by=p.card, every="1m", offset="5s")
    r.emit("Turnover", card=p.card, start=minute.start(), total=minute.sum(p.amount))


@rules.rule
def trend(r: Rule, t: Reading) -> None:
    r.emit("Trend", mean=r.hopping(t, last="1h", every="30m").mean(t.temp))


@rules.rule
def visit(r: Rule, p: Payment) -> None:
    r.emit("Visit", size=r.session(p, by=p.card, gap="30m").count())


@rules.rule
def hourly(r: Rule, p: Payment) -> None:
    tick = r.every("1h")
    r.emit("Hourly", count=r.window(p, last=10, at=tick).count(), at=fyke.end_of(tick))


@rules.rule
def silent(r: Rule, t: Reading) -> None:
    r.absent(t, before=r.cron("0 9 * * MON-FRI", timezone="Europe/London"), within="1d")
    r.emit("Silent")


@rules.rule
def clash(r: Rule, a: Stay, b: Stay) -> None:
    r.together(a, b, within="7d")
    r.where(a["room"] == b["room"], a.get("guest") != "staff")
    r.where(fyke.overlaps(a, b) | fyke.during(a, b) | fyke.starts(a, b) | fyke.finishes(a, b))
    r.where(fyke.not_(fyke.before(a, b) | fyke.meets(a, b) | fyke.coincides(a, b)))
    r.emit("Clash", length=fyke.seconds(a["end"] - a["start"]))


@rules.rule
def functions(r: Rule, p: Payment, c: Card) -> None:
    r.where(fyke.one_of(p.card, "a", "b"), fyke.one_of(p.channel, {Channel.WEB}))
    r.where(fyke.matches(p.note, re.compile("^x")), fyke.contains(p.tags, "new"))
    r.where(fyke.starts_with(p.note, "x"), fyke.ends_with(fyke.strip(p.note), "z"))
    r.where(fyke.lower(p.note) != fyke.upper(p.card), fyke.casefold(p.card) == p.tags[0])
    r.where(fyke.length(p.note) > fyke.length(p.tags), fyke.not_(fyke.is_null(p.spot)))
    r.where(fyke.floor(p.tip) < fyke.ceil(p.amount), fyke.sqrt(p.items) > p.extra.get("n", 0))
    r.where(fyke.minute(p.ts, ZoneInfo("Asia/Tokyo")) > fyke.weekday(c.expires, timezone="UTC"))
    r.where(fyke.coalesce(p.tip, Decimal(0)) > 1, fyke.opaque(risk, p.amount) > 0.5)
    r.where(fyke.coalesce(p.tip, 0) > 1, fyke.when(p.items > 1, p.amount, 0) > 1)
    r.where(fyke.when(p.items > 1, p.items, 0.5) > 1)
    r.where(fyke.opaque(lambda note: len(note or ""), p.note, returns=int) > 1)
    spot = fyke.coalesce(p.spot, p.home)
    r.where(fyke.distance(spot.lat, spot.lon, p.home.lat, p.home.lon) > 100)
    size = fyke.when(p.items > 5, "many", "few")
    r.emit("Odd", size=fyke.upper(size), tip=fyke.when(p.items > 1, p.tip, None))
    r.retract(c)


@rules.rule(group="family", auto_focus=True, no_loop=True, activation_group="one")
def welcome(r: Rule, p: Parent) -> None:
    r.insert(Card, card=p.child, limit=10, expires=date(2030, 1, 1))
    r.focus("MAIN")
    r.halt()


@rules.query
def ancestor(q: Query, p: Parent) -> None:
    q.answer(person=p.child, elder=p.parent)


@rules.query(name="ancestor")
def further(q: Query, p: Parent) -> None:
    above = q.ask(ancestor, person=p.parent)
    q.answer(person=p.child, elder=above.elder)


@rules.query
def founder(q: Query, least: int, c: Card, p: Parent) -> None:
    q.where(c.limit > least)
    q.exists(p, p.parent == c.card)
    q.unless("ancestor", c.card, ...)
    q.answer(name=c.card)


def try_out() -> None:
    coverage = Coverage()
    with Scenario(rules, now="2026-03-01T10:00:00Z", coverage=coverage) as s:
        s.insert(Parent("Ada", "Anne"))
        s.expect(Card("Ada", Decimal(10), date(2030, 1, 1)), types=Card)
        assert s.query("ancestor", "Ada")[0]["elder"] == "Anne"
        assert not s.query(founder, least=65)
        s.insert("Payment", {"card": "c1", "amount": 1.5})
        s.insert(Stay, {"start": s.now, "end": s.now, "room": "a"})
        s.advance(timedelta(minutes=2))
        s.expect({"@type": "Turnover", "card": "c1"}, types=["Turnover"], ordered=True)
        assert_type(s.why_not("pair", card="c1").firings, int)
    assert not coverage.complete and coverage.to_dict()["rules"]


def on_files() -> None:
    """Only mypy reads this."""
    report = fyke.testing.run("rules.test.toml", runtime="rete")
    print([(each.name, each.status) for each in report.tests], report.coverage.complete)
    with rules.session(facts={Parent: "parents.csv", Card: "cards.csv"}) as s:
        print([row["elder"] for row in s.query("ancestor", elder="Anne")])
        s.query("ancestor", [{"person": "Ada"}])
    for each in rules.run({Payment: "payments.csv"}, drain=True):
        print(each.type, each.data["card"])
