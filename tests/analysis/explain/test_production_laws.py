"""On generated DRL: a tree's facts give its result again, and what is blamed is false.

FYKE_LAWS_EXAMPLES and FYKE_LAWS_SEED make the search longer, or another.
"""

import re
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import fyke
from tests.effort import FULL
from tests.laws.cases import for_all

HEAD = """
declare A k : int  v : int  step : int end
declare B k : int  v : int end
declare C k : int  v : int end
declare Link low : int  high : int end
declare Mid k : int @key  v : int @key end
declare Out k : int  v : int end

query reaches(int x, int y)
    Link(x, y;) or (Link(x, z;) and reaches(z, y;))
end
rule grow salience 5 when $a : A(step < 2) then
    modify($a) { setStep($a.getStep() + 1), setV($a.getV() + 1) }
end
rule mid salience 4 when
    $b : B(v > 1)
    exists C(k == $b.k)
then
    insertLogical(new Mid($b.getK(), $b.getV()));
end
"""


def drawn(random, negates):
    def test(other):
        return f"v {random.choice(['>', '<=', '!=', '>='])} {random.choice([other, 2, 4])}"

    parts = [
        f"$b : B(k == $a.k, {test('$a.v')})",
        f"$m : Mid(k == $a.k, {test('$a.v')})",
        f"exists C(k == $a.k, {test('$a.v')})",
        "accumulate(C(k == $a.k, $x : v); $sum : sum($x); $sum >= 3)",
        "reaches($k, 0;)",
        f"eval($a.getV() != {random.randrange(6)})",
    ]
    parts += [
        f"not B(k == $a.k, {test('$a.v')})",
        "forall($c : C(k == $a.k) B(v == $c.v))",
    ] * negates
    when = "\n".join([f"$a : A(step == 2, $k : k, {test(3)})", *random.sample(parts, 2)])
    rule = f"rule out when\n{when}\nthen insert(new Out($a.getK(), $a.getV())); end"
    facts = [(t, {"k": k, "v": random.randrange(6)}) for t in "ABBCC" for k in range(4)]
    facts += [("Link", {"low": random.randrange(4), "high": random.randrange(4)}) for _ in range(6)]
    facts = random.sample(facts, 22)
    with TemporaryDirectory() as folder:
        Path(folder, "rules.drl").write_text(HEAD + rule)
        rules = fyke.load(Path(folder, "rules.drl"))
    return rules, (HEAD + rule).split("\n"), {f"f{n}": fact for n, fact in enumerate(facts)}


def run(rules, facts):
    with rules.session() as session:
        for id, (kind, data) in facts.items():
            session.insert(kind, {"@id": id, **data})
        return session, [each for each in session.poll() if each.op == "+" and each.type == "Out"]


def test_the_facts_of_a_tree_give_its_result_again():
    seen = Counter()

    @for_all(Random, 25)
    def check(random):
        rules, _, facts = drawn(random, negates=False)
        session, results = run(rules, facts)
        for result in results[:3]:
            tree = session.why(result.id)
            leaves = {each.id for each in tree.walk() if each.kind == "fact"}
            _, again = run(rules, {id: fact for id, fact in facts.items() if id in leaves})
            assert result.data in [each.data for each in again], tree
            assert len(leaves) < len(facts) / 2
            seen.update(each.kind for each in tree.walk())

    check()
    if FULL:
        assert min(seen[kind] for kind in ("window", "exists", "goal")) > 0


def is_true(text, facts, own):
    """As Python, on the data of the facts that a miss shows."""
    names = {each.variable[1:]: SimpleNamespace(**each.data) for each in facts if each.variable}
    source = text.replace("$", "").replace(".getV()", ".v").removeprefix("eval")
    return eval(source, names | own)


def check_miss(miss, outer, lines, judged):
    facts = (*outer, *miss.facts)
    for each in (miss, *miss.also):
        text, line = each.condition.text, each.condition.line
        if text == "$sum >= 3":
            (window,) = (e for e in facts if e.kind == "window")
            assert sum(member.data["v"] for member in window.because) < 3
        elif each.kind in ("filter", "join"):
            kind = re.findall(r"\b(A|B|C|Mid)\(", lines[line - 1])
            own = [e.data for e in facts if e.type in kind[-1:]][-1:] or [{}]
            assert not is_true(text, facts, dict(own[0])), text
        elif each.text.startswith("blocked by"):
            blocker = next(e for e in facts if f"{e.type} {e.id}" == each.text[11:])
            tests = text.removeprefix("not B(").removesuffix(")").split(", ")
            assert all(is_true(test, facts, dict(blocker.data)) for test in tests), text
        else:
            continue
        judged[each.kind] += 1
    for each in miss.because:
        check_miss(each, () if each.rule else facts, lines, judged)


def test_each_silence_has_a_miss_and_what_it_blames_is_false_on_its_facts():
    judged = Counter()

    @for_all(Random, 25)
    def check(random):
        rules, lines, facts = drawn(random, negates=True)
        session, results = run(rules, facts)
        for k in range(4):
            answer = session.why_not("out", **{"a.k": k})
            assert answer.firings == sum(each.data["k"] == k for each in results)
            assert answer.firings or answer.misses
            for miss in answer.misses:
                check_miss(miss, (), lines, judged)

    check()
    if FULL:
        assert min(judged[kind] for kind in ("filter", "join", "blocked")) > 0
