"""From the text of a query to a `ParsedQuery`."""

from hashlib import blake2b
from pathlib import Path
from typing import Any, Literal

from fyke.languages.sources import source_of
from fyke.languages.sparql import algebra as a
from fyke.languages.sparql.syntax.grammar import Tree
from fyke.languages.sparql.syntax.groups import Groups, triples_in
from fyke.languages.sparql.syntax.names import Names
from fyke.languages.sparql.syntax.streams import Streams
from fyke.languages.sparql.syntax.tokens import tokens_of
from fyke.model.terms import blank
from fyke.model.views import Variable

_FORMS: dict[str, Literal["select", "ask", "construct"]] = {
    "SelectQuery": "select",
    "AskQuery": "ask",
    "ConstructQuery": "construct",
}


def query_of(text: str, name: str, file: str) -> a.ParsedQuery:
    tokens = list(tokens_of(source := source_of(text, file or f"<{name}>")))
    names = Names(tokens, Path(file).absolute().as_uri() if file else None)
    streams = Streams(names.tokens)
    tree = Tree(streams.tokens)
    groups, query = Groups(tree, streams, names.base), tree.query
    form, template = _FORMS[query.name], query.template
    if query.where is None:
        where = a.Group(())
    elif query.where.name == "FakeGroupGraphPatten":  # So rdflib spells CONSTRUCT WHERE { ... }.
        template = [nodes for part in query.where.part for nodes in part.triples]
        where = a.Group(tuple(groups.block(template)))
    else:
        where = groups.group(query.where)
    registered = streams.registered
    spelling = [each.key or each.text for each in names.tokens]
    return a.ParsedQuery(
        name,
        form,
        groups.select(query, where),
        tuple(
            (_made(tree, subject), _made(tree, verb), _made(tree, end))
            for subject, verb, end in triples_in(template)
        ),
        *_dataset(tree, bool(streams.windows)),
        windows=tuple(dict.fromkeys(streams.windows)),
        writes=streams.writes,
        stream=registered.text if registered and form == "construct" else None,
        fingerprint=blake2b(ascii(spelling).encode(), digest_size=16).hexdigest(),
        span=(registered or streams.tokens[0]).span,
        text=source.text,
    )


def _made(tree: Tree, given: Any) -> a.Node:
    node = tree.node(given)
    is_blank = isinstance(node, Variable) and not a.is_visible(node.name)
    return blank(node.name[1:]) if isinstance(node, Variable) and is_blank else node


def _dataset(tree: Tree, has_windows: bool) -> tuple[frozenset[str | None], frozenset[str] | None]:
    """In SPARQL, either kind of FROM empties the other. Queries of streams count on it not to."""
    clauses = tree.query.datasetClause or ()
    default = frozenset[str | None](tree.token(e).text for e in clauses if e.default is not None)
    named = frozenset(tree.token(each).text for each in clauses if each.named is not None)
    if has_windows or not clauses:
        return default or frozenset({None}), named or None
    return default, named
