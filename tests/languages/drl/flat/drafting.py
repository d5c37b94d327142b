"""Generates DRL that is mostly, but not always, of the kind that can be flat, and input for it."""

from decimal import Decimal
from math import nan

FIELDS = """n : int  m : Integer  x : double  y : Double  s : String  u : String  b : boolean
    c : Boolean  e : Colour  d : java.math.BigDecimal  t : java.util.Date"""
BY_KIND = {
    "whole": "nnm",
    "real": "xxy",
    "text": "su",
    "flag": "bbc",
    "enum": "e",
    "money": "d",
    "date": "t",
}
LITERALS = {
    "whole": ["0", "1", "2", "3", "-2"],
    "real": ["0.5", "2.0", "-1.5", "1.0E7"],
    "text": ['"a"', '"ab"', '""', '"B"', '"2"'],
    "flag": ["true", "false"],
    "enum": ["Colour.RED", "Colour.BLUE"],
    "money": ["1", "1.1"],
    "date": ['"01-Jan-2026"'],
}
VALUES = {
    "whole": [0, 1, 1, 2, 2, 3, -7, None],
    "real": [0.0, 0.5, 2.0, 2.0, -1.5, 1e7, nan, None],
    "text": ["a", "a", "ab", "", "B", "2", "null", None, None],
    "flag": [True, False, None],
    "enum": ["RED", "BLUE", None],
    "money": [Decimal("1.10"), Decimal(1), Decimal("-0.5"), None],
    "date": [
        "2026-01-01T00:00:00Z",
        "2026-01-01T00:00:00.000400Z",
        "1969-12-31T23:59:59.9995Z",
        None,
    ],
}
JAVA = {"whole": "long", "real": "double", "text": "String", "flag": "boolean"}
OPERATORS = "during includes overlaps overlappedby coincides meets metby starts startedby finishes"
RANGES = ["", "[0s, 2s]", "[0s, 2s]", "[1ms, 3s]", "[1s, 2s]", "[1s]", "[-1s, 1s]", "[0, 0]"]
ATTRIBUTES = ["salience 1", "salience -1", "no-loop", "lock-on-active", 'dialect "mvel"']


class _Rule:
    def __init__(self, rng, types, about_time):
        """A rule `about_time` has few other tests, so that it often fires."""
        self.rng, self.types, self.about_time = rng, types, about_time
        self.facts, self.bindings = [], []
        self.inside = False

    def value(self, kind, depth=2, literal=0.3):
        rng = self.rng
        if rng.random() < literal and (self.inside or kind not in ("money", "date")):
            return rng.choice(LITERALS[kind])
        if depth and rng.random() < (0.15 if self.inside else 0.5) and kind in JAVA:
            return self.compound(kind, depth - 1)
        if (bound := [name for name, of in self.bindings if of == kind]) and rng.random() < 0.3:
            return rng.choice(bound)
        field = rng.choice(BY_KIND[kind])
        if self.inside and (not self.facts or rng.random() < 0.3):
            return field
        getter = f"{'is' if field == 'b' else 'get'}{field.upper()}()"
        return f"{rng.choice(self.facts)}.{field if self.inside else getter}"

    def compound(self, kind, depth):
        forms = {
            "whole": [
                *(f"({{whole}} {sign} {{whole2}})" for sign in "+-*/%"),
                *("Math.abs({whole})", "Math.max({whole}, {whole2})", "((int) ({real}))"),
                *("{text}.length()", "(-({whole}))", "{date}.getTime()"),
            ],
            "real": ["({real} * {whole})", "({whole} / {real})", "((double) ({whole}))"],
            "text": [
                *(f"({{text}} + {{{other}}})" for other in JAVA),
                *("{text}.toUpperCase()", "String.valueOf({whole})"),
            ],
            "flag": ["({whole} == {whole2})", "{text}.equals({text2})", "({real} < {whole})"],
        }[kind] + [f"({{flag}} ? {{{kind}}} : {{{kind}2}})"]
        form = self.rng.choice(forms)
        names = [name for kind in BY_KIND for name in (kind, kind + "2") if f"{{{name}}}" in form]
        return form.format(
            **{name: self.value(name.rstrip("2"), depth, 0.3 * (name != "date")) for name in names}
        )

    def test(self, depth=2):
        rng = self.rng
        if depth and rng.random() < 0.25:
            form = rng.choice(["({} || {})", "({} && {})", "!({} && {})", "!({} || {})"])
            return form.format(self.test(depth - 1), self.test(depth - 1))
        kind = rng.choice([*BY_KIND, "whole", "whole", "text", "text"])
        field, no = rng.choice(BY_KIND[kind]), rng.choice(["", "not "])
        left = self.compound(kind, 1) if kind in JAVA and rng.random() < 0.1 else field
        signs = ["==", "==", "!=", "!="] + ["<", "<=", ">", ">="] * (kind not in ("flag", "enum"))
        forms = [f"{left} {rng.choice(signs)} {self.value(kind)}"] * 5
        forms += [f"{field} {no}in ({self.value(kind, 0, 0.8)}, {self.value(kind, 0, 1)})"]
        if field not in "nxb":
            forms += [f"{field} {rng.choice(['==', '!='])} null"]
        if kind in ("whole", "real"):
            other = self.value("real" if kind == "whole" else "whole")
            forms += [f'{field} {rng.choice(signs)} "2"', f"{field} {rng.choice(signs)} {other}"]
        if kind == "enum":
            forms += ['e == "RED"']
        if kind == "text":
            word = rng.choice(["contains", "memberOf", "str[startsWith]", "str[endsWith]"])
            forms += [f"{field} {no}{word} {self.value(kind, 0, 0.6)}", f"{field} < 10"]
            forms += [f'{field} {no}matches "a|.b"', f"{field} str[length] 1"]
        return rng.choice(forms)

    def temporal(self):
        rng = self.rng
        if rng.random() < 0.8:
            operator = rng.choice(["after", "after", "before"]) + rng.choice(RANGES)
        else:
            operator = rng.choice(OPERATORS.split()) + rng.choice(["", "[1s]"])
        return f"this {'not ' * (rng.random() < 0.05)}{operator} {rng.choice(self.facts)}"

    def pattern(self, name=None):
        rng, kind = self.rng, self.rng.choice(self.types)
        self.inside = True
        tests = [self.test() for _ in range(rng.choice([0, 1, 1, 2]))]
        if self.about_time:
            tests = [f"n == {self.facts[-1]}.n" if self.facts else "n > 0"] * (rng.random() < 0.7)
        if self.facts and kind in "AB" and all(each in "AB" for each in self.types):
            tests += [self.temporal() for _ in range(rng.choice([0, 1, 1, 1, 1, 2]))]
        if self.facts and rng.random() < 0.2:
            tests.append(f"this != {rng.choice(self.facts)}")
        rng.shuffle(tests)
        if name and rng.random() < 0.4:
            of = rng.choice([*JAVA])
            tests.append(f"{name}{of} : {self.value(of, literal=0)}")
            self.bindings.append((name + of, of))
        self.inside = False
        return f"{name} : " * bool(name) + f"{kind}({', '.join(tests)})"

    def when(self):
        rng = self.rng
        for name in ["$p", "$q", "$r"][: rng.choice([1, 1, 1, 2, 2, 3])]:
            if rng.random() < 0.12:
                known, branches = list(self.bindings), []
                for _ in range(2):
                    branches.append(self.pattern(name))
                    self.bindings = list(known)
                yield f"({' or '.join(branches)})"
            else:
                yield self.pattern(name)
            self.facts.append(name)
            while rng.random() < (0.45 if self.about_time else 0.3):
                yield f"{rng.choice(['not', 'not', 'exists'])} {self.pattern()}"
            if rng.random() < 0.05:
                yield f"eval({self.compound('flag', 1)})"

    def then(self):
        rng = self.rng
        if self.about_time:
            yield f'insert(new Pair({self.facts[-1]}.getN(), ""));'
            return
        if rng.random() < 0.15:
            kind = rng.choice([*JAVA])
            yield f"{JAVA[kind]} local = {self.value(kind)};"
            self.bindings.append(("local", kind))
        if rng.random() < 0.5:
            yield f"insert(new Pair({self.value('whole')}, {self.value('text')}));"
        else:
            yield "Out out = new Out();"
            for kind in rng.sample([*BY_KIND], 2):
                yield f"out.set{rng.choice(BY_KIND[kind]).upper()}({self.value(kind)});"
            yield "insert(out);"
        if rng.random() < 0.2:
            others = ["insert(new Pair(1, null));", "if (false) { insert(new Out()); }"]
            yield rng.choice([*others, *others, "$p.setN(2);", "delete($p);"])


def rule_set(rng):
    lines = ["declare enum Colour RED, BLUE; end", f"declare Out {FIELDS} k : int = 4 end"]
    lines.append("declare Pair n : long  s : String end")
    for name in "AB":
        notes = rng.choice(["", "", "@duration(lasts)"])
        notes += rng.choice(["", "", "", " @expires(2s)", " @expires(3s)", " @expires(1m)"])
        lines.append(f"declare {name} @role(event) @timestamp(ts) {notes}")
        lines.append(f"    ts : long  lasts : long  {FIELDS} end")
    lines += [f"declare P {FIELDS} end", f"declare Q {FIELDS.replace('int', 'int @key')} end"]
    for number in range(5):
        types = rng.choice(["AB", "AB", "AB", "AB", "AB", "A", "PQ", "PQ", "PQ", "ABP"])
        rule = _Rule(rng, types, about_time="A" in types and rng.random() < 0.6)
        attribute = rng.choice(ATTRIBUTES) if rng.random() < 0.4 else ""
        lines += [f"rule r{number} {attribute} when", *rule.when(), "then", *rule.then(), "end"]
    return "\n".join(lines)


def steps(rng, text):
    """Events on whole seconds or a millisecond off, so that they often meet a bound."""
    lasting = {n for n in "AB" if f"{n} @role(event) @timestamp(ts) @duration" in text}
    clock, live, made = 10_000, [], []
    for number in range(30):
        clock = max(
            clock,
            round(clock + rng.choice([0, 0, 0, 1000, 1000, 3000]), -3) + rng.choice([0, 0, 1]),
        )
        step, known = [], list(live)
        for part in range(rng.choice([1, 1, 1, 2, 3])):
            name = rng.choice("AABBPQ-" if known else "AABBPQ")
            if name == "-":
                step.append(known.pop(rng.randrange(len(known))))
                live.remove(step[-1])
                continue
            record = {f: rng.choice(VALUES[kind]) for kind, of in BY_KIND.items() for f in of}
            record["@id"] = f"{name}{number}.{part}"
            if name in "AB":
                lasts = rng.choice([0, 1000, 2000]) * (name in lasting)
                record |= {"ts": clock - lasts, "lasts": lasts}
            else:
                live.append(record["@id"])
            step.append((name, record))
        made.append(step)
    return [*made, clock + 100_000]
