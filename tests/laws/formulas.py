"""Generates rules that put every function to work on every type that it takes."""

from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.expressions import Attr, Const, Edge, FactId, Opaque
from fyke.model.functions import LOCAL_PARTS, TIME_AND_TEXT_ARITHMETIC
from fyke.model.rules import Pattern, Program, Rule, Window
from fyke.model.signatures import ARITHMETIC, COMPARISONS, aggregate, apply, cast, constant
from fyke.model.steps import Fact, Step
from tests.laws.domains import any_value
from tests.laws.rule_sets import output

RECORD = t.Record(
    (t.Field("a", t.INT), t.Field("b", t.ListOf(t.STRING)), t.Field("c", t.ANY)),
)
LISTS = [t.ListOf(item) for item in (t.INT, t.FLOAT, t.DECIMAL, t.STRING, t.TIMESTAMP, t.ANY)]
LISTS += [t.ListOf(RECORD)]
KINDS = [*t.Scalar, *LISTS, RECORD]
NAMES = {kind: f"{str(kind).split('(')[0].replace(' ', '_')}_" for kind in KINDS}
ROW = t.FactType(
    "Row", tuple(t.Field(NAMES[kind] + n, kind) for kind in KINDS for n in "12"), t.Timing()
)

ZONES = ["UTC", "Europe/London", "America/St_Johns", "Asia/Kathmandu", "Australia/Lord_Howe"]
PATTERNS = ["a", "^a.?$", "(?i)STRA(ß|SS)E", r"\d{9}", r"^\pL+$", r"\s", "", "a.b", r"a\b", "^.$"]
MIXED = [(one, other) for one in t.NUMBERS for other in t.NUMBERS]
PAIRS = [*((kind, kind) for kind in KINDS), *MIXED]
SIGNED = [(kind,) for kind in (*t.NUMBERS, t.DURATION)]

# A type stands for any expression of that type, and a list for one of these constants.
SIGNATURES = {
    **dict.fromkeys([*COMPARISONS, "coalesce"], PAIRS),
    **{
        name: MIXED + [key[1:] for key in TIME_AND_TEXT_ARITHMETIC if key[0] == name] * 2
        for name in ARITHMETIC
    },
    **dict.fromkeys(["and", "or"], ((t.BOOL,) * 2, (t.BOOL,) * 3)),
    **dict.fromkeys(["neg", "abs", "floor", "ceil", "sqrt"], SIGNED),
    **dict.fromkeys(["lower", "upper", "casefold", "strip"], ((t.STRING,),)),
    **dict.fromkeys(["starts_with", "ends_with"], ((t.STRING, t.STRING),)),
    **dict.fromkeys(LOCAL_PARTS, ((t.TIMESTAMP, ZONES),)),
    **dict.fromkeys(["quotient", "remainder"], ((t.INT, t.INT),)),
    "required": [(kind,) for kind in KINDS],
    "digits": [(t.INT,)],
    "not": [(t.BOOL,)],
    "is_null": [(kind,) for kind in KINDS],
    "if": [(t.BOOL, *pair) for pair in PAIRS],
    "round": [(kind, [0, 1, 2, 17, 18]) for kind in t.NUMBERS],
    "length": [(kind,) for kind in (t.STRING, t.STRING, t.BYTES, *LISTS)],
    "slice": [(t.STRING, [0, 1, -2, 500], [0, 2, -1, -500, 2**63 - 1])],
    "contains": [*[(t.STRING, t.STRING)] * 3, *((kind, kind.item) for kind in LISTS)]
    + [(t.ListOf(one), other) for one, other in MIXED],
    "matches": [(t.STRING, PATTERNS)],
    "seconds": [(t.DURATION,)],
    "distance": [(t.FLOAT,) * 4, (t.FLOAT, t.INT, t.DECIMAL, t.FLOAT)],
    "member": [(RECORD, ["a", "b", "c"])],
    "item": [(kind, [0, 1, -1, -3, 7]) for kind in LISTS],
    "units": [(t.TIMESTAMP, [1, 1000, 1_000_000])],
}
AGGREGATES = ["sum", "mean", "min", "max", "distinct", "stddev", "first", "last", "collect"]


def same(value):
    return value


class _Formulas:
    """Builds expressions from the leaves up, each from those before it."""

    def __init__(self, rng):
        self.rng = rng
        self.built = [FactId("a"), Edge("a", "end")]

    def operand(self, wanted):
        rng = self.rng
        if isinstance(wanted, list):
            return constant(rng.choice(wanted))
        kind = t.ANY if rng.random() < 0.1 else wanted
        built = [each for each in self.built if each.type == kind]
        if built and rng.random() < 0.35:
            return rng.choice(built)
        if rng.random() < 0.2:
            return Const(any_value(rng, kind), kind)
        return Attr("a", NAMES[kind] + rng.choice("12"), kind)

    def formula(self):
        while True:
            try:
                self.built.append(self._attempt())
            except RuleError:
                continue
            return self.built[-1]

    def _attempt(self):
        rng = self.rng
        function = rng.choice([*SIGNATURES, *ARITHMETIC, "cast", "cast", "one_of", "opaque"])
        if function in SIGNATURES:
            return apply(function, *map(self.operand, rng.choice(SIGNATURES[function])))
        given, to = rng.choice([*PAIRS, *MIXED, *((t.ListOf(a), t.ListOf(b)) for a, b in MIXED)])
        if function == "one_of":
            choices = [any_value(rng, to) for _ in range(rng.randrange(6))]
            return apply(function, self.operand(given), constant(choices))
        if given == to:
            given, to = rng.sample([given, t.ANY], 2)
        argument = self.operand(given)
        return cast(argument, to) if function == "cast" else Opaque(same, (argument,), to)

    def rule(self, name):
        """A formula as a value, as a condition, or as the argument of an aggregate."""
        rng, row = self.rng, Pattern("a", "Row")
        while rng.random() < 0.2:
            try:
                argument = self.operand(rng.choice([*KINDS, *t.NUMBERS * 3]))
                summary = aggregate("a", rng.choice(AGGREGATES), argument)
            except RuleError:
                continue
            window = Window(row, (), "b", count=rng.choice([2, 3, 6]))
            return Rule(name, (Pattern("b", "Row"),), (), (output(name, [summary]),), (), (window,))
        formula = self.formula()
        if formula.type is t.BOOL and rng.random() < 0.4:
            return Rule(name, (row,), (formula,), (output(name, []),))
        return Rule(name, (row,), (), (output(name, [formula]),))


def draw_formulas(rng):
    """A program of unrelated rules over one wide type, and the steps for it."""
    formulas = _Formulas(rng)
    program = Program({"Row": ROW}, tuple(formulas.rule(f"r{number}") for number in range(8)))
    rows = [tuple(any_value(rng, each.type) for each in ROW.fields) for _ in range(16)]
    return program, [Step(n, [Fact("Row", f"row{n}", row, n, n)]) for n, row in enumerate(rows)]
