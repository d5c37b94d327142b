"""Evaluates the text of an expression, read as that of a query is."""

import re
from functools import cache

from fyke.languages.sources import source_of
from fyke.languages.sparql.syntax.formulas import formula_of
from fyke.languages.sparql.syntax.grammar import Tree
from fyke.languages.sparql.syntax.names import Names
from fyke.languages.sparql.syntax.operands import Operands
from fyke.languages.sparql.syntax.tokens import tokens_of
from fyke.model.terms import RDF, XSD
from fyke.model.views import Computed, Variable

BASE = "http://example.org/a/b?q"
NUMERALS = {"integer": r"-?\d+", "decimal": r"-?\d+\.\d+", "double": r"-?[\d.]+[eE]-?\d+"}


def term(short):
    """Reads `1`, `1.0`, `1e0`, `true`, `'a'@en` and `'1'^^int`, and leaves a term as it is."""
    for datatype, pattern in {**NUMERALS, "boolean": "true|false"}.items():
        if short and re.fullmatch(pattern, short):
            return f'"{short}"^^<{XSD}{datatype}>'
    return short and re.sub(r"\^\^(\w+)$", rf"^^<{XSD}\1>", short.replace("'", '"'))


@cache
def lowered(text, lower=formula_of):
    text = re.sub(r"\^\^(?=\w)", "^^xsd:", text)
    query = f"PREFIX xsd: <{XSD}> PREFIX rdf: <{RDF}> SELECT ({text} AS ?result) {{}}"
    tree = Tree(Names(list(tokens_of(source_of(query, "<expression>"))), None).tokens)
    [item] = tree.query.projection
    return Operands(tree, BASE, None)._expression(lower, item.expr, None).formula


def value(formula, bindings):
    if isinstance(formula, Computed):
        return formula.function(*(value(each, bindings) for each in formula.arguments))
    return bindings.get(formula.name) if isinstance(formula, Variable) else formula
