import codecs

import pytest

from fyke.languages.drl.syntax import parse, parse_file
from fyke.model.errors import RuleError
from tests.languages.drl.syntax.forms import form

DECLARATIONS = {
    "import a.B import a.*; import static a.B.c": (
        "(Import a.B) (Import a wildcard) (Import a.B.c static)"
    ),
    "import function a.B.f import accumulate a.G g": (
        "(Import a.B.f function) (Import a.G accumulate g)"
    ),
    "global java.util.List<String> out": "(Global java.util.List<String> out)",
    "function int f(int a, String b[]) { return a }": (
        "(Function int f [(Parameter int a) (Parameter String[] b)] (Block [(Return a)]))"
    ),
    "declare B extends A @role( event ) @doc(it's (so)) end : long = 1 @key n : int[]; end": (
        "(Declare B A [(Annotation role event) (Annotation doc it's (so))]"
        " [(Field end long 1 [(Annotation key)]) (Field n int[])])"
    ),
    'declare enum Day MON("m"), TUE("t"); short : String end': (
        "(Declare Day [(Field short String)] [(EnumConstant MON ['m']) (EnumConstant TUE ['t'])])"
    ),
    'declare entry-point "in" end': "(DeclareEntryPoint in)",
    "declare window W A() over window:length(2) end": (
        "(DeclareWindow W (Pattern A [(Window length 2)]))"
    ),
    "query q(int a, b) A() end": (
        "(Query q [(Parameter int a) (Parameter _ b)] [] (And [(Pattern A)]))"
    ),
    'query "q" (A() or B()) end': "(Query q [] [] (And [(Or [(Pattern A) (Pattern B)])]))",
    'rule b extends "a" @x then end;': "(Rule b a [(Annotation x)] [] (And) (Block))",
}
ATTRIBUTES = {
    "salience -5 no-loop lock-on-active false": "-5 True False",
    "attributes: salience (LIMIT), enabled (a > 1)": "LIMIT (> a 1)",
    "salience (A) * 2 agenda-group 'g' date-expires \"01-Jan-2030\"": "(* A 2) 'g' '01-Jan-2030'",
    "duration 1500": "(Timer int 1500)",
    "duration(1m30s)": "(Timer int 90000)",
    "timer(int: 1s 2s; start=3-JAN-2030, repeat-limit=4)": "(Timer int 1000 2000 '3-JAN-2030' 4)",
    "timer(expr: $d, 5s; end=$e)": "(Timer expr $d 5000 $e)",
    "timer (cron:0 */5 8-17 ? * MON,FRI)": "(Timer cron 0 */5 8-17 ? * MON,FRI)",
}


@pytest.mark.parametrize("text", DECLARATIONS)
def test_declarations(text):
    assert " ".join(map(form, parse(text).children())) == DECLARATIONS[text]


@pytest.mark.parametrize("text", ATTRIBUTES)
def test_attributes(text):
    (rule,) = parse(f"rule r {text} when then end").rules
    assert " ".join(form(each.value) for each in rule.attributes) == ATTRIBUTES[text]


def test_rules_inherit_the_attributes_of_the_file():
    file = parse("""package a.b dialect "mvel" salience 3
        rule a dialect "java" then f('x') end
        rule b salience 4 then f('x') end""")
    assert (file.package, file.dialect) == ("a.b", "mvel")
    assert [
        (rule.dialect, rule.attributes[1].value.value, list(rule.then.walk())[-1].kind)
        for rule in file.rules
    ] == [("java", 3, "char"), ("mvel", 4, "String")]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *((wide, "größe") for wide in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        ("cp1252", "promoção"),
        ("gb2312", "年龄"),
    ],
)
def test_encodings(tmp_path, encoding, name, newline):
    path = tmp_path / "rules.drl"
    text = f"# old\n// new\nrule {name} when\n  A({name} > 1) then end".replace("\n", newline)
    path.write_bytes(codecs.encode(text, encoding))
    (rule,) = parse_file(path).rules
    span = rule.when.items[0].constraints[0].left.span
    assert (rule.name, span.line, span.column) == (name, 4, 5)
    assert span.excerpt() == f"    A({name} > 1) then end\n      {'^' * len(name)}"


def test_a_file_that_cannot_be_read(tmp_path):
    with pytest.raises(RuleError, match=r"none\.drl: cannot be read"):
        parse_file(tmp_path / "none.drl")
