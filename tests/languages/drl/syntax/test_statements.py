import pytest

from fyke.languages.drl.syntax import parse
from tests.languages.drl.syntax.forms import form

STATEMENTS = {
    "final int a = 1, b[]; var c = a": "(Local int a 1) (Local int[] b) (Local _ c a)",
    "Map<K, List<V>> m; a < b;": "(Local Map<K,List<V>> m) (< a b)",
    "f()\ng()\n  .h()\n++i": "(Call _ f) (Call (Call _ g) h) (Increment ++ i prefix)",
    "$a.b\nc = 1": "$a.b (Assign = c 1)",
    "long end = 1; end++; f(end); return end;": (
        "(Local long end 1) (Increment ++ end False) (Call _ f [end]) (Return end)"
    ),
    'f("end"); // end': "(Call _ f ['end'])",
    "modify($p) { setA(1), b = 2; }": "(Modify $p [(Call _ setA [1]) (Assign = b 2)])",
    "if (a) modify(p) {}; else ;": "(If a (Modify p []) (Block))",
    "if (a) if (b) c(); else d();": "(If a (If b (Call _ c) (Call _ d)))",
    "for (;;) break;": "(For [] _ [] (Break))",
    "for (int i = 0; i < n; i++) {}": (
        "(For [(Local int i 0)] (< i n) [(Increment ++ i False)] (Block))"
    ),
    "for (i = 0, j = 1;;) {}": "(For [(Assign = i 0) (Assign = j 1)] _ [] (Block))",
    "o: for (final A.B x : xs) continue o;": "(Labelled o (ForEach A.B x xs (Continue o)))",
    "for (String pair[] : xs) {}": "(ForEach String[] pair xs (Block))",
    "foreach (x : xs) {}": "(ForEach _ x xs (Block))",
    "do {} while (a) \n while (b);": "(DoWhile (Block) a) (While b (Block))",
    "switch (k) { case A: case 'b', 2: f(); default: }": (
        "(Switch k [(Case [A] []) (Case ['b' 2] [(Call _ f)]) (Case [] [])])"
    ),
    "switch (k) { case A -> f(); }": "(Switch k [(Case [A] [(Call _ f) (Break)])])",
    "try { throw e; } catch (A | B e) {} finally {}": (
        "(Try (Block [(Throw e)]) [(Catch [A B] e (Block))] (Block))"
    ),
}


@pytest.mark.parametrize("text", STATEMENTS)
@pytest.mark.parametrize("after", ["", "\nrule b then end"])
def test_consequences(text, after):
    then = parse(f"rule a then {text}\nend{after}").rules[0].then
    assert form(then.statements)[1:-1] == STATEMENTS[text]
