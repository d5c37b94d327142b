"""Each mistake is written to a file and loaded. Its error must name the fix, at the marked line."""

import pytest

from fyke.languages.python import load_file
from fyke.model.errors import RuleError

HEAD = """\
import math
from dataclasses import dataclass
from fyke.languages.python import Rule, operations as fyke
from tests.languages.python.bank import *
rules = bank()
"""

STATEMENTS = [
    ("r.where(p.online and p.amount > 1)", "comma"),
    ("r.where(p.online or p.amount > 1)", "(a) | (b)"),
    ("r.where(not p.online)", "fyke.not_"),
    ("r.where(1 < p.amount < 5)", "two conditions"),
    ("r.where(p.card in ('a', 'b'))", "fyke.one_of"),
    ("r.where(p.card in {'a', 'b'})", "fyke.one_of"),
    ("r.where(p.card in 'abc')", "one_of, contains"),
    ("r.where('a' in p.tags)", "fyke.contains"),
    ("r.emit('X', a=1 if p.online else 2)", "fyke.when"),
    ("r.emit('X', a=max(p.amount, 1))", "fyke.when"),
    ("r.emit('X', a=f'{p.card}!')", "f-strings"),
    ("r.emit('X', a=f'{p.card!r}')", "f-strings"),
    ("r.emit('X', a='%s' % p.card)", "f-strings"),
    ("r.emit('X', a=str(p.units))", "str()"),
    ("r.emit('X', a=len(p.card))", "fyke.length"),
    ("r.emit('X', a=math.log(p.amount))", "fyke.opaque"),
    ("r.emit('X', a=[tag for tag in p.tags])", "no items yet"),
    ("r.emit('X', a=p.amount ** 0.5)", "fyke.sqrt"),
    ("r.emit('X', a=p.tags[1:])", "only text"),
    ("r.emit('X', a=p.tags[p.units])", "constant int"),
    ("r.emit('X', a=object())", "cannot be a value"),
    ("r.emit('X', a=r.result_id())", "only r.call"),
    ("r.emit('X', **{'@id': 1})", "envelope"),
    ("r.where(p.note is None)", "fyke.is_null"),
    ("r.where((p.note is None) | p.online)", "fyke.is_null"),
    ("r.where(fyke.not_(p.note is None))", "fyke.is_null"),
    ("r.where(p.note == None)", "fyke.is_null"),
    ("r.where(fyke.one_of(p.note, 'a', None))", "fyke.is_null"),
    ("r.where(p.amount)", "compare it"),
    ("r.where([p.online])", "argument of its own"),
    ("r.where(p.card == 'a' | p.amount > 3)", "brackets"),
    ("r.where(p.units > 1 & p.units < 3)", "brackets"),
    ("r.where(p.online | p.units > 3)", "brackets"),
    ("r.where(~p.units > 3)", "brackets"),
    ("r.where(p.place.long > 1)", "Place has no field 'long'; did you mean 'lon'?"),
    ("r.where(p.card.startswith('a'))", "fyke.starts_with"),
    ("r.where(p.extra['k'].lower() == 'a')", "fyke.lower"),
    ("r.where(p.ts.hour > 3)", "fyke.hour"),
    ("r.where(fyke.hour(p.units) > 3)", "fyke.end_of"),
    ("r.where(fyke.hour(p.ts, 'Mars') > 3)", "not a time zone"),
    ("r.where(fyke.matches(p.card, '(?=a)'))", "RE2"),
    ("r.where(fyke.lowr(p.card) == 'a')", "did you mean 'lower'?"),
    ("r.where(p.card > 3)", "cannot mix string and int"),
    ("r.where(p == limit)", "whole fact"),
    ("r.where(q.ts - p.ts < 60)", '"90s"'),
    ("r.where(2 / (q.ts - p.ts) > 1)", "`/` does not take int and duration"),
    ("r.where((q.ts - p.ts).days > 1)", "// timedelta(days=1)"),
    ("r.where(p.ts > '2026-03-01')", "datetime(2026, 3, 1)"),
    ("r.emit('X', a=__import__('datetime').timedelta(p.units))", "multiply"),
    ("r.emit('X', p.card)", "each field by name"),
    ("r.where(card='a')", "a comparison"),
    ("r.sequence(p, q, within=60)", '"90s"'),
    ("r.sequence(p, within='1s')", "two or more"),
    ("r.sequence(p, p)", "different events"),
    ("r.sequence(p, limit)", "plain fact"),
    ("r.absent(Payment)", "a parameter of the rule"),
    ("r.absent(q, after=p)", "within="),
    ("r.absent(q, within='1s')", "after= or before="),
    ("r.absent(q, after=q, within='1s')", "second Payment parameter"),
    ("r.absent(limit, after=p, within='1s')", "plain fact"),
    ("r.absent(q); r.exists(q)", "already claimed by absent"),
    ("r.where(q.online); r.absent(q)", "move the condition into r.absent"),
    ("r.exists(q); r.emit('X', a=q.card)", "claimed by exists"),
    ("r.exists(limit); r.retract(limit)", "claimed by exists"),
    ("r.absent(q); r.sequence(p, q)", "claimed by absent"),
    ("r.absent(q); r.absent(limit, limit.card == q.card)", "`q` is claimed"),
    ("r.window(q, last=2, at=p); r.call(print, q)", "aggregates"),
    ("r.window(q, last=0, at=p)", "1 or more"),
    ("r.window(q, last=2.5, at=p)", "not a duration"),
    ("r.window(q, last=2)", "'at'"),
    ("r.window(q, last=2, at=p).avg(q.units)", "mean"),
    ("r.window(q, last=2, at=p).sum(p.units)", "sum(q.field)"),
    ("r.window(q, last=2, at=p).sum(q.card)", "type string"),
    ("w = r.window(q, last=2, at=p); w.sum(q.units - w.count())", "another aggregate"),
    ("r.emit(Alert)", "Alert needs card="),
    ("r.emit(Alert, card=p.card, lvel=2)", "did you mean 'level'?"),
    ("r.emit(Alert, card=p.units)", "Alert.card: a value of type int"),
    ("r.emit(Place, lat=1, lon=2)", "Place is not declared"),
    ("r.emit(Limit(p.card, 1))", "type comes first"),
    ("r.update(p, amount=1)", "is an event"),
    ("r.update(limit)", "field=value"),
    ("r.update(limit, most='a')", "Limit.most"),
    ("limit.most = 1", "r.update"),
    ("r.call(None, p)", "the function itself"),
    ("r.call(lambda: p.card)", "as an argument"),
    ("r.call(lambda a, b: 0, p)", "'b'"),
    ("r.call(__import__('asyncio').sleep, p.units)", "async"),
    ("r.where(fyke.opaque(len, 'a') > 1)", "no field"),
    ("1 / 0", "ZeroDivisionError"),
]

RULE = "@rules.rule\n"
THING = "\n@dataclass\nclass Thing:\n ts: int\n name: str"
DEFINITIONS = [
    (RULE + "def a(r, p: Payment): r.where(p.online) #!", "no consequence"),
    (RULE + "def a(r, p: Payment): return p.online #!", "r.where"),
    ("@rules.fact #!\n@dataclass\nclass Thing:\n ts: math", "import the class"),
    (RULE + "def a(r, p): r.emit('X') #!", "`p: Payment`"),
    (RULE + "def a(r, p: Place): r.emit('X') #!", "@rules.event"),
    (RULE + "def a(r, p: 'Later'): r.emit('X') #!", "above this line"),
    (RULE + "def a(r, p: Payment, n: int): r.emit('X') #!", "give it a default"),
    (RULE + "def a(p: Payment): pass #!", "first parameter"),
    (RULE + "def a(r, *p: Payment): pass #!", "parameter of its own"),
    (RULE + "def a(r, p: Payment): r.absent(p); r.emit('X') #!", "joins no fact"),
    (RULE + "async def a(r, p: Payment): r.emit('X') #!", "async"),
    (RULE + "def a(r, p: Payment): yield #!", "yield"),
    (RULE + "def a(r, x: Limit):\n r.emit(Alert, card='a') #!", "@rules.fact"),
    (RULE + "def a(r, x: Limit, p: Payment):\n r.absent(p) #!\n r.emit('X')", "join an event"),
    (2 * (RULE + "def a(r, p: Payment): r.emit('X') #!\n"), "already defined at"),
    ("@rules.rule(salience='high')\ndef a(r, p: Payment): pass #!", "salience"),
    ("@rules.rule('name') #!\ndef a(r, p: Payment): pass", 'name="..."'),
    (RULE + "def a(r, p: Payment): global k; k = r; r.emit('X')\nk.emit('Y') #!", "already"),
    (
        RULE + "def a(r, p: Payment): global k; k = p; r.emit('X')\n"
        "@rules.rule\ndef b(r, q: Payment):\n r.emit('X', a=k.card) #!",
        "another rule",
    ),
    ("@rules.event('ts') #!" + THING, 'time="ts"'),
    ("@rules.event(time='tss') #!" + THING, "did you mean 'ts'?"),
    ("@rules.event(end='ts') #!" + THING, "needs time="),
    ("@rules.event(time='ts', unit='sec') #!" + THING, "use one of"),
    ("@rules.event(time='ts', format='dd/mm') #!" + THING, "strptime"),
    ("@rules.event(time='ts', columns={'When': 'ts'}) #!" + THING, "no field 'When'"),
    ("@rules.event(time='ts', line='(?P<ts>') #!" + THING, "not a regular expression"),
    ("@rules.event(time='ts', line='(?P<ts>.)') #!" + THING, "(?P<name>...)"),
    ("@rules.event(time='ts', line='(?P<ts>.)(?P<nam>.)') #!" + THING, "did you mean 'name'?"),
    ("@rules.fact(key=('name', 'nope')) #!" + THING, "key=: Thing has no field 'nope'"),
    ("@rules.fact(name='Payment') #!" + THING, "already declared at"),
    ("rules.fact(name='Again')(Payment) #!", "subclass"),
    ("@dataclass\n@rules.fact #!\nclass Thing:\n a: int", "@dataclass directly above"),
    ("@rules.fact #!\nclass Thing(Place):\n a: int", "@dataclass directly above"),
    ("@rules.fact #!" + THING + "\n z: complex", "Thing.z: complex is not a type"),
    ("@rules.fact #!" + THING + "\n z: int = 'a'", "Thing.z: its default"),
    ("@rules.event(time='z') #!" + THING + "\n z: bool", "a datetime or a number"),
]


def refusal(tmp_path, body):
    path = tmp_path / "rules.py"
    path.write_text(HEAD + body + "\n", encoding="utf-8")
    with pytest.raises(RuleError) as caught:
        load_file(path)
    marked = [n for n, line in enumerate((HEAD + body).splitlines(), 1) if line.endswith("#!")]
    assert (caught.value.span.file, caught.value.span.line) == (str(path), marked[-1])
    return caught.value


def in_rule(statement):
    return (
        f"{RULE}def bad(r: Rule, p: Payment, q: Payment, limit: Limit):\n"
        f"    {statement} #!\n    r.emit('Done')"
    )


@pytest.mark.parametrize(("statement", "fix"), STATEMENTS)
def test_a_bad_statement(tmp_path, statement, fix):
    error = refusal(tmp_path, in_rule(statement))
    assert fix in error.message
    assert error.rule == "bad"


@pytest.mark.parametrize(("body", "fix"), DEFINITIONS)
def test_a_bad_definition(tmp_path, body, fix):
    assert fix in refusal(tmp_path, body).message


def test_carets_point_at_an_unknown_field(tmp_path):
    error = refusal(tmp_path, in_rule("r.where(p.card == 'é', p.amout > 500)"))
    assert str(error).splitlines() == [
        f"{tmp_path}/rules.py:8: rule bad: Payment has no field 'amout'; did you mean 'amount'?",
        "    r.where(p.card == 'é', p.amout > 500) #!",
        "                             ^^^^^",
    ]


def test_a_mistake_in_a_helper_is_shown_there(tmp_path):
    helper = "def is_big(p):\n    return p.amout > 5 #!\n"
    refusal(tmp_path, helper + in_rule("r.where(is_big(p))").replace("#!", ""))
