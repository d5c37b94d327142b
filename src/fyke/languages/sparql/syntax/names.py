"""Applies BASE and PREFIX, and makes each IRI and each literal one token that holds its term."""

import re

from fyke.languages.sparql.functions.nodes import iri_of
from fyke.languages.sparql.syntax.tokens import Cursor, Token, unescaped
from fyke.model import terms
from fyke.model.errors import suggestion

_BEFORE_STREAMS = {"REGISTER", "QUERY", "STREAM", "ISTREAM", "DSTREAM", "RSTREAM", "WINDOW", "ON"}
_FORMS = {"SELECT", "CONSTRUCT", "ASK", "{"}


class Names:
    """`home` is the IRI of the query's file, if it has one. It is the base until BASE says so."""

    def __init__(self, tokens: list[Token], home: str | None) -> None:
        self.base, self._has_own_base = home, False
        self._prefixes: dict[str, str] = {}
        cursor, rest = Cursor(tokens), []
        while (token := cursor.peek()).kind != "end" and token.key not in _FORMS:
            if cursor.accept("BASE"):
                self.base = self._absolute(cursor.expect("iri", "an <iri> after BASE"))
                self._has_own_base = True
            elif cursor.accept("PREFIX"):
                self._declare(cursor)
            elif token.text.lower() in ("@prefix", "@base"):
                token.refuse(f"{token.text} is Turtle; write {token.text[1:].upper()}, with no dot")
            else:
                rest.append(cursor.take())
        while cursor.peek().kind != "end":
            rest.append(cursor.take())
        cursor = Cursor([*rest, cursor.peek()])
        self.tokens = [self._next(cursor, "")]
        while self.tokens[-1].kind != "end":
            self.tokens.append(self._next(cursor, self.tokens[-1].key))

    def _declare(self, cursor: Cursor) -> None:
        name = cursor.expect("prefixed", "a name and a colon after PREFIX")
        prefix, _, local = name.text.partition(":")
        if local:
            name.refuse(f"a prefix ends at its colon; write PREFIX {prefix}: <iri>")
        self._prefixes[prefix] = self._absolute(cursor.expect("iri", f"an <iri> for {prefix}:"))

    def _next(self, cursor: Cursor, before: str) -> Token:
        token = cursor.take()
        if token.kind in ("iri", "prefixed"):
            # Packets name their streams as they like, and never in relation to the query's file.
            is_kept = token.kind == "iri" and before in _BEFORE_STREAMS and not self._has_own_base
            text = unescaped(token.text[1:-1], token) if is_kept else self._iri(token)
            return Token("iri", terms.iri(text), token.span)
        if token.kind != "string":
            return token
        quotes = 3 if token.text[:3] in ('"""', "'''") else 1
        text, datatype, language = unescaped(token.text[quotes:-quotes], token), None, None
        if cursor.peek().kind == "language":
            language = cursor.take().text[1:]
        elif cursor.accept("^^"):
            kind = "iri" if cursor.peek().kind == "iri" else "prefixed"
            datatype = self._iri(cursor.expect(kind, "the IRI of a datatype after ^^"))
        return Token("literal", terms.literal(text, datatype, language), token.span)

    def _iri(self, token: Token) -> str:
        if token.kind == "iri":
            return self._absolute(token)
        prefix, _, local = token.text.partition(":")
        if prefix not in self._prefixes:
            fix = f"add PREFIX {prefix}: <{terms.WELL_KNOWN_PREFIXES.get(prefix, '...')}>"
            if self._prefixes and prefix not in terms.WELL_KNOWN_PREFIXES:
                fix += f" ({suggestion(f'{prefix}:', (f'{each}:' for each in self._prefixes))})"
            token.refuse(f"the prefix {prefix}: is not declared; {fix}")
        return self._prefixes[prefix] + re.sub(r"\\(.)", r"\1", local)

    def _absolute(self, token: Token) -> str:
        text = terms.literal(unescaped(token.text[1:-1], token))
        if not isinstance(whole := iri_of(text, self.base and terms.iri(self.base)), str):
            token.refuse(f"{token.text} is not an absolute IRI; write it in full, or give a BASE")
        return whole[1:-1]
