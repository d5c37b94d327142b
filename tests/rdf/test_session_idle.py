"""Packets that can change no answer wait, and are taken together. Nobody can tell."""

import random
from dataclasses import replace
from datetime import UTC, datetime

from rdflib import RDF, BNode, Literal, Namespace

from fyke.ingress.door import Door
from fyke.rdf import Session
from fyke.runtime.rete.views import Knowledge
from fyke.runtime.rete.views.sleep import Sleep
from fyke.session.packets import _GATHERED
from tests.effort import seeds
from tests.rdf.runs import PREFIX

E = Namespace("http://e/")
MEETING = """SELECT ?other {
  STREAM :s [TRIPLES 1] { ?star :at ?room } ?star a :Star .
  STREAM :s [RANGE 20s] { ?other :at ?room } }"""
ANYONE = "SELECT ?who { STREAM :s [RANGE 20s] { ?who :at :r1 } }"
STARS = [(E.star, RDF.type, E.Star)]


def story(seed, folder):
    """All that a user sees of one session, which is restarted once."""
    rng, seen, ids, times = random.Random(seed), [], [], iter(range(1_000))
    for _ in range(2):
        with Session(STARS, state=folder) as session:
            query = session.register(PREFIX + MEETING, name="meeting")
            query.subscribe(lambda change: seen.append((len(ids), change.op, change.id)))
            for _ in range(400):
                draw, time = rng.random(), next(times)
                who = E.star if draw < 0.02 else E[f"p{rng.randrange(30)}"]
                ids.append(session.add([(who, E.at, E[f"r{time % 3}"])], stream=E.s, time=time))
                if draw > 0.995:
                    other = session.register(PREFIX + ANYONE)
                    seen.append(other.solutions())
                    other.unregister()
                elif draw > 0.99:
                    session.remove(rng.choice(ids[-25:]))
                elif draw > 0.985:
                    seen.append((query.solutions(), session.stats().pending))
            seen.append([(each.reason, each.message) for each in session.rejects])
    return seen


def test_a_session_shows_the_same_as_one_that_takes_each_packet_at_once(tmp_path, monkeypatch):
    runs, sleep_through = [], Knowledge.sleep_through

    def counted(knowledge, steps):
        runs.append(len(steps))
        return sleep_through(knowledge, steps)

    monkeypatch.setattr(Knowledge, "sleep_through", counted)
    lazy = [story(seed, tmp_path / f"lazy{seed}") for seed in range(4)]
    monkeypatch.setattr(Sleep, "try_for", lambda *_: None)
    assert lazy == [story(seed, tmp_path / f"eager{seed}") for seed in range(4)]
    assert max(runs) > 50
    assert min(map(len, lazy)) > 100


WINDOWS = ["NOW", "RANGE 20s", "RANGE 9s STEP 4s", "COUNT 7", "TRIPLES 5", "ALL"]


def varied_story(seed):
    """Packets of every kind, on a windowed stream and two others, among the other calls.

    The subscriber adds and removes some too.
    """
    rng, seen, ids, clock = random.Random(seed), [], ["none"], 0
    people = [*(E[f"p{n}"] for n in range(20)), BNode("who")]
    places = [E.r1, E.r2, Literal("hall"), Literal(7), BNode("where")]
    with Session(STARS, history=50) as session:
        text = MEETING.replace("RANGE 20s", rng.choice(WINDOWS))

        def meddle(change):
            seen.append(change.id)
            if (draw := rng.random()) < 0.05:
                ids.append(session.add([(rng.choice(people), E.at, E.r1)], stream=E.s))
            elif draw < 0.08:
                session.remove(rng.choice(ids[-12:]))

        session.register(PREFIX + text).subscribe(meddle)
        for _ in range(300):
            clock += rng.choice([0, 0, 1, 2])
            whos = (E.star if rng.random() < 0.02 else rng.choice(people) for _ in range(3))
            triples = [(who, E.at, rng.choice(places)) for who in whos]
            moment = datetime.fromtimestamp(clock, UTC)
            time = rng.choice([*[float(clock)] * 30, clock, None, None, moment, clock - 3])
            id = f"id{rng.randrange(6)}" if rng.random() < (0.5 if time is None else 0.03) else None
            stream = rng.choice([*[E.s] * 8, E.t, None])
            some = triples[: rng.choice([0, 1, 1, 1, 1, 3])]
            ids.append(session.add(some, stream=stream, time=time, id=id))
            if (draw := rng.random()) < 0.04:
                session.remove(rng.choice(ids[-12:]))
            elif draw < 0.05:
                session.advance(clock := clock + 5)
            elif draw < 0.06:
                seen.append(replace(session.stats(), seconds=0))
            elif draw < 0.065:
                other = session.register(PREFIX + ANYONE.replace("RANGE 20s", rng.choice(WINDOWS)))
                seen.append(other.solutions())
    rejects = [(each.reason, each.message, each.position) for each in session.rejects]
    return seen, ids, rejects, replace(session.stats(), seconds=0)


def test_a_session_shows_the_same_as_one_whose_packets_all_go_through_ingress(monkeypatch):
    quick = list(map(varied_story, seeds(30)))
    monkeypatch.setattr(Door, "_holds_nothing_up", lambda _: False)
    monkeypatch.setattr(Sleep, "try_for", lambda *_: None)
    assert quick == list(map(varied_story, seeds(30)))
    assert all(seen and rejects for seen, _, rejects, _ in quick)


def test_a_packet_of_a_subscriber_does_not_set_the_clock_back():
    """The subscriber runs inside `drain`, which then moves the clock on."""
    with Session() as session:
        query = session.register(PREFIX + ANYONE)
        query.subscribe(lambda _: session.add([(E.bob, E.at, E.r2)], stream=E.s))
        session.add([(E.ann, E.at, E.r1)], stream=E.s, time=1.0)
        session.drain()
        session.add([(E.ann, E.at, E.r1)], stream=E.s, time=2.0)
        assert [each.reason for each in session.rejects] == ["late"]
        assert session.stats().read == 4


def test_a_packet_that_waited_is_explained_and_an_old_one_is_let_go():
    changes = []
    with Session(STARS, history=300) as session:
        session.register(PREFIX + MEETING).subscribe(changes.append)
        for time in range(3_000):
            session.add([(E.p1, E.at, E.r1)], stream=E.s, time=time)
        guest = session.add([(E.guest, E.at, E.r2)], stream=E.s, time=3_000)
        session.add([(E.star, E.at, E.r2)], stream=E.s, time=3_001)
        [met] = (each for each in changes if each.data["other"] == E.guest)
        assert guest in str(session.why(met.id))
        eras = session._session._recording().eras
        assert (
            300 <= sum(len(each) for era in eras for each in era.steps) <= 300 + 2 * _GATHERED // 4
        )


def test_views_that_are_planned_again_in_their_sleep_miss_no_packet():
    """Packets of `:owns` end one ready join. The next has `:hosts`, which woke nothing before."""
    known = [(E.ann, E.likes, E.club), (E.bob, E.owns, E.car), (E.pub, E.hosts, E.quiz)]
    text = """SELECT ?event { ?who :likes ?place . ?who :owns ?thing . ?place :hosts ?event .
      STREAM :s [ALL] { ?who :at ?room } }"""
    with Session(known) as session:
        query = session.register(PREFIX + text)
        for number in range(300):
            session.add([(E.bob, E.owns, E[f"thing{number}"])], time=number)
            assert query.solutions() == []
        for number in range(8):
            session.add([(E.club, E.hosts, E[f"event{number}"])], time=300)
        session.add([(E.ann, E.owns, E.bike)], time=301)
        session.add([(E.ann, E.at, E.r1)], stream=E.s, time=302)
        assert len(query.solutions()) == 8
