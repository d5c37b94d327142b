"""Generated expressions have the values that pyoxigraph gives them.

The generator keeps off where pyoxigraph departs from the standard; the cases in
tests/languages/sparql/functions cover that ground. It respells numbers, so they are compared by
value and never given to STR or sameTerm. It has no effective boolean value for a tagged string or
an ill-typed number, orders a term against itself whatever its kind, cannot order NaN, rounds a
negative half of a double away from zero, and can fail to multiply or divide a decimal that is zero.
It may swap the sides of `+`, and then cannot add a duration to a dateTime.
"""

from random import Random

import pyoxigraph as ox
import pytest

from fyke.languages.sparql.syntax.formulas import condition_of
from fyke.model.terms import XSD, literal_parts
from tests.languages.sparql.functions.evaluating import lowered, term, value
from tests.laws.cases import for_all

# An upper-case letter in braces is a sort: Number, String, Text (perhaps tagged), Boolean, Moment,
# Duration or Any.
TERMS = {
    "N": "0 1 -3 12 2.5 -0.25 1e0 -2.25e1 '1.5'^^float",
    "S": "'' 'a' 'Ab' 'aba' '1' '2.5' 'true' 'é日' 'a/b'",
    "T": "'a' 'ab'@en 'b'@en 'a'@fr-be ''@en",
    "B": "true false",
    "M": "'2020-01-31T10:20:30.5Z'^^dateTime '2020-02-29T23:00:00-05:00'^^dateTime",
    "D": "'PT5S'^^dayTimeDuration '-P1DT2H'^^dayTimeDuration 'P400D'^^dayTimeDuration",
    "A": "<http://e/a> <http://e/b> 'x'^^<http://e/t> '2020-01-31'^^date",
}
FORMS = {
    "N": """{N} + {N}; {N} - {N} - {N}; {N} * 3; {N} * 0.5e0; {N} / 4; 2e0 / ({N} * {N} * 1e0 + 1);
        -{N}; ABS({N}); CEIL({N}); FLOOR({N}); ROUND(ABS({N})); STRLEN({T}); YEAR({M}); MONTH({M});
        DAY({M}); HOURS({M}); MINUTES({M}); SECONDS({M}); xsd:integer({A}); xsd:decimal({S});
        xsd:double({A}); xsd:float({B}); IF({B}, {N}, {N}); COALESCE({N}, {N}); {S} + {N}""",
    "S": """STR({T}); STR({M}); STR({D}); LANG({A}); ENCODE_FOR_URI({T}); MD5({S}); SHA1({S});
        SHA256({S}); SHA384({S}); SHA512({S}); TZ({M}); CONCAT({S}, {T}); xsd:string({B});
        STR(DATATYPE({A})); STRDT({S}, xsd:string)""",
    "T": """{S}; UCASE({T}); LCASE({T}); SUBSTR({T}, 2); SUBSTR({T}, 1, STRLEN({T}));
        STRBEFORE({T}, {T}); STRAFTER({T}, {T}); CONCAT({T}, {T}); STRLANG({S}, 'en');
        REPLACE({T}, '(a)|b', '[$1]'); REPLACE({T}, 'A.?', 'x', 'i')""",
    "B": """{A} = {A}; {A} != {A}; {N} = {N}; {N} < {N}; {N} >= 1; 2.5 > {N}; {S} <= {S}; {M} < {M};
        {D} > {D}; {N} < {S}; !{B}; !{N}; {B} && {S}; {B} || {B} || {N}; {A} IN ({A}, {N});
        {A} NOT IN (<http://e/a>, 'b'@en); BOUND(?n); isIRI({A}); isLiteral({A}); isBlank({A});
        isNumeric({A}); sameTerm({T}, {T}); STRSTARTS({T}, {T}); STRENDS({T}, {T});
        CONTAINS({T}, {T}); LANGMATCHES(LANG({T}), 'FR'); LANGMATCHES(LANG({A}), '*');
        REGEX({T}, '^a+b?$', 'i'); REGEX({A}, 'a|1'); xsd:boolean({A})""",
    "M": "{M} - {D}; {M} - '-P13M'^^yearMonthDuration; xsd:dateTime(STR({M}))",
    "D": "{M} - {M}; {D} + {D}; {D} - {D}; TIMEZONE({M})",
    "A": "{N}; {S}; {T}; {B}; {M}; {D}; IRI(CONCAT('http://e/', ENCODE_FOR_URI({S})))",
}


def _expression(random, sort, depth):
    if not depth or random.random() < 0.15:
        sort = random.choice(list(TERMS)) if sort == "A" else sort
        return random.choice([f"?{sort.lower()}"] * 2 + [random.choice(TERMS[sort].split())])
    first, *rest = random.choice(FORMS[sort].split(";")).strip().split("{")
    return f"({first}{''.join(_expression(random, e[0], depth - 1) + e[2:] for e in rest)})"


def draw_expression(number):
    random = Random(number)
    rows = [
        {sort.lower(): term(random.choice([*each.split(), None])) for sort, each in TERMS.items()}
        for _ in range(12)
    ]
    return _expression(random, random.choice("NNSTBBBMD"), random.choice([1, 2, 2, 3])), rows


def _by_value(found):
    if found and found[0] == '"':
        text, datatype, _ = literal_parts(found)
        if datatype in (f"{XSD}decimal", f"{XSD}float", f"{XSD}double"):
            return datatype, pytest.approx(float(text), rel=1e-6 if "float" in datatype else 1e-15)
    return found


def _by_pyoxigraph(text, row):
    names = " ".join(f"?{each}" for each in row)
    cells = " ".join(each or "UNDEF" for each in row.values())
    text = text.replace("^^", "^^xsd:").replace("xsd:<", "<")
    [solution] = ox.Store().query(
        f"SELECT ?v {{ VALUES ({names}) {{ ({cells}) }} BIND({text} AS ?v) }}",
        prefixes={"xsd": XSD},
    )
    return solution[0] and str(solution[0])


@for_all(draw_expression, 200)
def test_expressions_agree_with_pyoxigraph(drawn):
    text, rows = drawn
    for row in rows:
        found, wanted = value(lowered(text), row), _by_pyoxigraph(text, row)
        assert _by_value(found) == _by_value(wanted), (text, row)
        if wanted in (term("true"), term("false"), None):
            passes = value(lowered(text, condition_of), row) is True
            assert passes == (wanted == term("true")), (text, row)
