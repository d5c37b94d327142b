import pytest

from tests.languages.drl.syntax.forms import form, when

A, B, C = "(Pattern A)", "(Pattern B)", "(Pattern C)"
CONDITIONS = {
    "": "",
    "A() B(); C()": f"{A} {B} {C}",
    "A() or B() and not C()": f"(Or [{A} (And [{B} (Not {C})])])",
    "A() || B() && C()": f"(Or [{A} (And [{B} {C}])])",
    "(or A() (and B() C()))": f"(Or [{A} (And [{B} {C}])])",
    "exists(A() or B()) not(C())": f"(Exists (Or [{A} {B}])) (Not {C})",
    "$v : (A() or B())": "(Or [(Pattern A $v) (Pattern B $v)])",
    "end : A() then := x.B()": "(Pattern A end) (Pattern x.B then unify)",
    "forall(A(), B()) eval(a > 1)": f"(Forall [{A} {B}]) (Eval (> a 1))",
    "?q($a, 'x'; $b : b)": "(Pattern q [$a 'x'] [(Binding $b b)] pull)",
    "A() @watch(!a, *)": "(Pattern A [(Annotation watch !a, *)])",
    'A() over window:time(1m), window:length(3) from entry-point "in"': (
        "(Pattern A [(Window time 60000) (Window length 3)] (EntryPoint in))"
    ),
    "A() from window Recent": "(Pattern A (NamedWindow Recent))",
    "A() from $p.items\n(B() or C())": f"(Pattern A (From $p.items)) (Or [{B} {C}])",
    "A() from f(1)\n?q()": "(Pattern A (From (Call _ f [1]))) (Pattern q pull)",
    "A() from [1, 2] not B()": f"(Pattern A (From (ListLiteral [1 2]))) (Not {B})",
    "A() from collect(B() from $bs)": "(Pattern A (Collect (Pattern B (From $bs))))",
    "A() from accumulate(B(), sum($x))": f"(Pattern A (Accumulate {B} [(Aggregate _ sum [$x])]))",
    "acc(A() and B(); $n : count(), $m := max($x); $n > 1)": (
        f"(Accumulate (And [{A} {B}]) [(Aggregate $n count []) (Aggregate $m max [$x] unify)]"
        " [(> $n 1)])"
    ),
    "A() from accumulate(B(), init(int t = 0;), action(t += 1), reverse(t -= 1;) result(t))": (
        f"(Pattern A (InlineAccumulate {B} (Block [(Local int t 0)]) (Block [(Assign += t 1)])"
        " (Block [(Assign -= t 1)]) t))"
    ),
}


@pytest.mark.parametrize("text", CONDITIONS)
def test_conditions(text):
    assert form(when(text))[1:-1] == CONDITIONS[text]
