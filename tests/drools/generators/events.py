"""Seeded rule sets over events. No rule reads what another makes, so all firings commute.

They keep clear of the intended differences: times are multiples of 10 and an absence's bound is
not, absences follow point events, and an event that is counted or looked for has `@expires`.
"""

from random import Random

from tests.drools.reading import Case, case

LASTING = ("Ping", "Pong")
POINTS = (*LASTING, "Beep", "Boop")
INTERVALS = ("Trip", "Tide")
RANGED = ("after", "before", "during", "includes", "overlaps", "overlappedby", "coincides")
NEAR = ("meets", "metby", "starts", "startedby", "finishes", "finishedby")


def _bounds(random: Random, slack: int = 0) -> str:
    low = random.choice([0, 0, 10, 20])
    return f"{low}ms, {low + random.choice([10, 30, 60]) + slack}ms"


def _tests(random: Random) -> str:
    """Some tests against `$a`, each with a comma after it."""
    tests = ["k == $a.k, ", random.choice(["v > $a.v, ", "v != $a.v, ", "v < 3, "])]
    return "".join(test for test in tests if random.random() < 0.5)


def _first(random: Random, types: tuple[str, ...]) -> str:
    return f"$a : {random.choice(types)}({random.choice(['', 'v > 0, ', 'v != 2, '])}$x : ts)"


def _sequence(random: Random) -> str:
    relation = f"{random.choice(['after', 'after', 'before'])}[{_bounds(random)}]"
    second = f"{random.choice(POINTS)}({_tests(random)}this {relation} $a, $y : ts)"
    return f"{_first(random, POINTS)} {second}"


def _intervals(random: Random) -> str:
    operator = random.choice(RANGED + NEAR)
    forms = ["", "[20ms]", f"[{_bounds(random)}]" if operator in RANGED else "[10ms]"]
    first, second = random.choices(INTERVALS, k=2)
    return f"$a : {first}($x : ts) {second}(this {operator}{random.choice(forms)} $a, $y : ts)"


def _absence(random: Random) -> str:
    quantifier = random.choice(["not", "not", "exists"])
    relation = f"{random.choice(['after', 'after', 'before'])}[{_bounds(random, slack=5)}]"
    other = f"{random.choice(LASTING)}({_tests(random)}this {relation} $a)"
    return f"$a : {random.choice(LASTING)}($x : ts, $y : v) {quantifier} {other}"


def _window(random: Random) -> str:
    window = random.choice(
        [f"time({random.choice([20, 50, 90])}ms)", f"length({random.randint(1, 4)})"]
    )
    test = random.choice(["", "k == $k, ", "v > 0, ", "k == $k, v < 3, "])
    source = f"{random.choice(LASTING)}({test}$v : v) over window:{window}"
    function = random.choice(["sum", "count", "min", "max"])
    return f"Bay($k : name, $x : limit) accumulate({source}; $y : {function}($v))"


def _lookup(random: Random) -> str:
    return f"{_first(random, LASTING)} Bay(name == $a.k, $y : limit)"


def generate(seed: int) -> Case:
    random = Random(seed)
    quiet = random.random() < 0.6  # Rules that only insert may run on columns.
    shapes = [_sequence, _sequence, _intervals, _absence, _absence, _window, _lookup]
    whens = ["Bay($x : limit, $y : limit)"]  # Something always fires.
    whens += [shape(random) for shape in random.choices(shapes, k=random.randint(1, 5))]
    rules = "declare Hit by : int  x : long  y : long end\n"
    for number, when in enumerate(whens):
        then = f"insert(new Hit({number}, $x, $y));" + ("" if quiet else ' say($x + " " + $y);')
        rules += f"rule r{number} salience {random.randrange(2)}\nwhen {when}\nthen {then} end\n"
    kinds = [kind for kind in POINTS + INTERVALS if kind in rules]
    now, steps = 100, []
    for number in range(30):
        now += random.choice([0, 10, 10, 20, 50])
        kind, key = random.choice([*kinds * 6, "Bay", "clock"]), random.choice("ab")
        if kind == "clock":
            steps.append(f"clock({now})")
        elif kind == "Bay":
            steps.append(f"Bay('{key}', {number + 3})")
        elif kind in INTERVALS:
            length = random.choice([0, 10, 20, 40, 70])
            steps.append(f"{kind}({now - length}, {length})")
        else:
            steps.append(f"{kind}({now}, '{key}', {random.randrange(4)})")
    steps.append(f"clock({now + 1000})")
    return case(f"events-{seed}", rules, "Bay('a', 1); Bay('b', 2)", "; ".join(steps))
