"""Packets that can change no answer wait, and are taken together. Nobody can tell."""

import random

from rdflib import RDF, Namespace

from fyke.rdf import Session
from fyke.runtime.rete.views import Knowledge
from fyke.runtime.rete.views.sleep import Sleep
from fyke.session.packets import _GATHERED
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
        assert 300 <= sum(len(each) for era in eras for each in era.steps) <= 300 + 2 * _GATHERED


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
