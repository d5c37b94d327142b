"""The setting of one case: its types, its values, its scale of time, and what its rules may use.

Each case turns on only some features, as in Groce and others' swarm testing, so that a feature is
often seen alone or with one other, and is not drowned by the rest.
"""

from fyke.model import types as t
from tests.laws.domains import Palette

AGENDA = ["groups", "activation groups", "loop guards", "halts"]
FEATURES = {
    "plain": 0.5,
    "standing": 0.3,
    "quantifiers": 0.4,
    "timers": 0.4,
    "windows": 0.4,
    "time fields": 0.3,
    "one key": 0.3,  # every link is on `k`, so that threads can split the events
    "derived": 0.4,
    "recursion": 0.15,
    "changes": 0.15,
    "errors": 0.35,
    "opaque": 0.15,
    "calls": 0.15,
    "salience": 0.3,
    "families": 0.25,
    "packets": 0.4,
    **dict.fromkeys(AGENDA, 0.05),
}
"""How often each is on."""

KEY_TYPES = [
    *[[t.INT], [t.STRING]] * 5,
    *[[t.INT, t.FLOAT], list(t.NUMBERS)] * 2,
    *([kind] for kind in t.Scalar),
    [t.FLOAT],
    [t.ANY, t.INT],
    [t.ListOf(t.INT)],
]


class World:
    """Every type has the keys `k` and `j` and the int `n`; an input type has more.

    A and B are events, P is plain and K is keyed. Rules make the events D and E, and the plain
    facts Q and R.
    """

    def __init__(self, rng, needed=()):
        self.rng = rng
        self.features = {name for name, share in FEATURES.items() if rng.random() < share}
        self.features.update(needed)
        if "loop guards" in self.features:
            self.features.add(rng.choice(["changes", "changes", "recursion"]))
        if "recursion" in self.features:
            self.features.add("derived")
        if self.features & {"recursion", "changes"} and rng.random() < 0.5:
            self.features.add("standing")
        if self.features & {"standing", "changes"}:
            self.features.add("plain")
        self.palette = Palette(rng)
        self.tick = rng.choice([1, 1, 1_000_000])
        self._key_types = rng.choice(KEY_TYPES)
        more = {"x": t.FLOAT, "s": t.STRING, "d": t.DECIMAL}
        types = [
            *(self._event(name, more) for name in "AB"),
            *(self._event(name, {}) for name in "DE"),
            t.FactType("P", self._fields(more)),
            t.FactType("K", self._fields(more), key=rng.choice([("k",), ("k",), ("j", "k")])),
            t.FactType("Q", self._fields({})),
            t.FactType("R", self._fields({}), key=rng.choice([(), (), ("k",)])),
        ]
        self.types = {each.name: each for each in types}

    def chance(self, share, feature=None):
        return (feature is None or feature in self.features) and self.rng.random() < share

    def duration(self):
        return self.tick * self.rng.choice([0, 1, 2, 3, 3, 5, 5, 8, 8, 20])

    def _fields(self, more):
        key = self.rng.choice(self._key_types)
        fields = [t.Field(*each) for each in {"k": key, "j": key, "n": t.INT, **more}.items()]
        return tuple(self.rng.sample(fields, len(fields)))

    def _event(self, name, more):
        time, end = self.rng.choice([("ts", None)] * 3 + [("ts", "te"), (None, None)])
        kind = self.rng.choice([t.TIMESTAMP] * 4 + [t.INT, t.INT, t.FLOAT])
        times = dict.fromkeys(filter(None, (time, end)), kind)
        return t.FactType(name, self._fields(more | times), t.Timing(time, end, self.tick))
