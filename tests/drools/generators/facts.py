"""Seeded rule sets over plain facts.

They end: a rule inserts only types after those that it reads, and a modify uses up the fact's fuel.
Drools' order among one rule's matches cannot matter, because a rule is of one of two kinds:
- a reader changes nothing that it or a rule of higher priority reads, so its firings commute;
- a writer has a salience that is different for each of its matches.
"""

from dataclasses import dataclass, field
from random import Random

from tests.drools.reading import Case, case

INPUTS = ("A", "B", "C")
DERIVED = ("P", "Q")
LOGICAL = ("L", "M")
GROUPS = ("left", "right")
VALUES = range(4)
DECLARATIONS = "".join(
    [f"declare {name} id : int  x : int  y : int  fuel : int end\n" for name in INPUTS]
    + [f"declare {name} x : int  y : int end\n" for name in DERIVED]
    + [f"declare {name} x : int @key  y : int @key end\n" for name in LOGICAL]
)


@dataclass
class _Conditions:
    """A rule's `when`, as it grows."""

    random: Random
    types: tuple[str, ...]
    parts: list[str] = field(default_factory=list)
    bound: list[str] = field(default_factory=list)
    names: int = 0

    def name(self) -> str:
        self.names += 1
        return f"$v{self.names}"

    def value(self) -> str:
        if self.bound and self.random.random() < 0.7:
            return self.random.choice(self.bound)
        return str(self.random.choice(VALUES))

    def test(self) -> str:
        operator = self.random.choice(["==", "==", "==", "!=", "<", "<=", ">", ">="])
        return f"{self.random.choice('xy')} {operator} {self.value()}"

    def pattern(self, *more: str, kind: str | None = None, tests: int | None = None) -> str:
        tests = self.random.choice([0, 1, 1, 1, 2]) if tests is None else tests
        constraints = [self.test() for _ in range(tests)]
        if constraints and self.random.random() < 0.15:
            constraints[0] += f" || {self.test()}"
        return f"{kind or self.random.choice(self.types)}({', '.join([*constraints, *more])})"

    def join(self, *more: str, kind: str | None = None, label: str = "") -> None:
        name = self.name()
        binding = f"{name} : {self.random.choice('xy')}"
        self.parts.append(label + self.pattern(binding, *more, kind=kind))
        self.bound.append(name)

    def quantify(self) -> None:
        link, choose = self.name(), self.random.choice
        first, second = self.pattern(f"{link} : x"), self.pattern(f"y == {link}", tests=0)
        simple = f"{choose(['not', 'exists'])} {self.pattern(tests=choose([1, 2]))}"
        nested = [
            f"{choose(['not', 'exists'])} ({first} and {second})",
            f"exists ({self.pattern(tests=1)} or {self.pattern(tests=1)})",
            f"forall({first} {second})",
        ]
        # See "Lost match" in docs/drools.md.
        extreme = any("min(" in part or "max(" in part for part in self.parts)
        self.parts.append(simple if extreme else choose([simple, simple, choose(nested)]))

    def accumulate(self) -> None:
        item, result = self.name(), self.name()
        source = self.pattern(f"{item} : y")
        function = self.random.choice(["sum", "sum", "min", "max"])
        self.parts.append(f"accumulate({source}; {result} : {function}({item}))")
        self.bound.append(result)

    def branch(self) -> None:
        self.parts.append(f"({self.pattern(tests=1)} or {self.pattern(tests=1)})")


def _reader(random: Random, level: int, quiet: bool) -> tuple[str, str, str]:
    """Reads the types before its level, and runs after the rules that make them."""
    made = (LOGICAL[0], DERIVED[0], LOGICAL[1], DERIVED[1])
    when = _Conditions(random, INPUTS + made[:level])
    kind = random.choice(when.types)
    when.join(f"$fixed : {'id' if kind in INPUTS else 'x'}", kind=kind)
    # Never one pattern alone: that order is compared, yet follows the order of earlier firings.
    filters = [when.quantify, when.quantify, when.accumulate]
    multiplies = kind not in DERIVED  # or the derived facts would run into thousands
    parts = [random.choice(filters + [when.join, when.branch] * multiplies)]
    parts += random.sample(filters, random.randrange(2))
    for add in random.sample(parts, len(parts)):
        add()
    then = "" if quiet else _report(when)
    if level < len(made) and made[level] in LOGICAL:
        # A match always supports the same fact, or whether one passes it on would depend on order.
        then += f" insertLogical(new {made[level]}($fixed % 4, {random.choice(VALUES)}));"
    elif level < len(made):
        then += f" insert(new {made[level]}({when.value()}, {when.value()}));"
    return f"salience {-10 * level - random.randrange(3)}", " ".join(when.parts), then


def _writer(random: Random) -> tuple[str, str, str]:
    when = _Conditions(random, INPUTS)
    when.join("fuel > 0", "$i : id", kind=random.choice(INPUTS), label="$f : ")
    rank = "$i * 50"
    if random.random() < 0.5:
        when.join("$j : id", kind=random.choice(INPUTS))
        rank += " + $j"
    controls = ["", "", "", " no-loop", " lock-on-active"]
    if random.random() < 0.5:
        when.quantify()
    else:  # See "Activation groups" in docs/drools.md.
        controls += [' activation-group "g"'] * 2
    setters = ["setFuel($f.getFuel() - 1)"]
    if random.random() < 0.7:  # Both or neither: see "Namesake fields" in docs/drools.md.
        setters += [f"set{name}(({when.value()} + 1) % {len(VALUES)})" for name in "XY"]
    change = random.choice(
        [
            f"modify($f) {{ {', '.join(setters)} }}",
            "".join(f"$f.{setter}; " for setter in setters) + "update($f);",
            "delete($f);",
        ]
    )
    attributes = f"salience({random.choice([-5000, 100])} + {rank})"
    attributes += random.choice(controls)
    return attributes, " ".join(when.parts), f"{_report(when)} say($f); {change}"


def _report(when: _Conditions) -> str:
    values = "".join(f' + " " + {name}' for name in when.bound)
    return f"say(drools.getRule().getName(){values});"


def _rules(random: Random) -> str:
    quiet = random.random() < 0.3  # Rules that only insert may run on columns.
    levels = [random.randrange(4 if quiet else 5) for _ in range(random.randint(3, 6))]
    rules = [_reader(random, level, quiet) for level in levels]
    rules.append(("salience 9999", "A($i : id)", "insert(new Go($i));"))  # Something always fires.
    writers = [] if quiet else [_writer(random) for _ in range(random.randint(0, 4))]
    for attributes, when, then in writers:
        if random.random() < 0.3:
            group = random.choice(GROUPS)
            attributes += f' agenda-group "{group}"'
            focus = f'drools.setFocus("{group}");'
            rules.append(("salience 50", f"C(x == {random.choice(VALUES)})", focus))
        rules.append((attributes, when, then))
    random.shuffle(rules)
    return "".join(
        f"rule r{number} {attributes}\nwhen {when}\nthen {then} end\n"
        for number, (attributes, when, then) in enumerate(rules)
    )


def generate(seed: int) -> Case:
    random = Random(seed)
    rules = _rules(random)
    kinds = [kind for kind in INPUTS if f"{kind}(" in rules]  # fyke keeps no others to retract.
    counts, live = dict.fromkeys(INPUTS, 0), []

    def fact(kind: str) -> str:
        counts[kind] += 1
        fuel = random.choice([0, 1, 2])
        if not fuel:  # No rule deletes such a fact, so its retraction is sure to find it.
            live.append(f"{kind}{counts[kind]}")
        x, y = random.choices(VALUES, k=2)
        return f"{kind}({sum(counts.values())}, {x}, {y}, {fuel})"

    def change() -> str:
        if live and random.random() < 0.35:
            return f"drop({live.pop(random.randrange(len(live)))})"
        return fact(random.choice(kinds))

    facts = [fact(kind) for kind in (*kinds, *random.choices(kinds, k=6))]
    steps = [change() if random.random() < 0.7 else f"[{change()}, {change()}]" for _ in range(12)]
    return case(f"facts-{seed}", DECLARATIONS + rules, "; ".join(facts), "; ".join(steps))
