"""Terms and patterns as text again, for explanations. What lies deep is left out."""

import re

from fyke.languages.etalis.patterns import Either, Instant, Node, Pair, Run, Unless
from fyke.languages.etalis.syntax.operators import INFIX
from fyke.languages.etalis.syntax.terms import LIST, PARTIAL_LIST, Number, Struct, Term, Var
from fyke.languages.sources import Place

_DEEPEST = 6
_WORDS = {",": ", ", ";": " ; "}


def is_users(name: str) -> bool:
    """Whether a variable has a name that the user wrote."""
    return name.isidentifier()


def term_text(term: Term, depth: int = 0) -> str:
    if isinstance(term, Var):
        return "_" if term.anonymous else re.split(r"[#.]", term.name)[0]
    if isinstance(term, Number):
        return repr(term.value)
    if depth > _DEEPEST:
        return "..."
    name, args = term.name, [term_text(each, depth + 1) for each in term.args]
    if name in (LIST, PARTIAL_LIST):
        tail = f"|{args.pop()}" if name == PARTIAL_LIST and args else ""
        return f"[{', '.join(args)}{tail}]"
    if name in _WORDS or (name in INFIX and len(args) == 2):
        text = _WORDS.get(name, f" {name} ").join(args)
        return f"({text})" if term.bracketed and depth else text
    if name == "\\+" and args:
        return f"\\+ {args[0]}"
    name = name if re.fullmatch(r"[a-z]\w*|-", name) else f"'{name}'"
    return f"{name}({', '.join(args)})" if args else name


def node_text(node: Node, depth: int = 0) -> str:
    """The pattern as it was written, less its goals and windows."""

    def part(inner: Node, beside: str = "") -> str:
        text, form = node_text(inner, depth + 1), inner.form
        is_bare = isinstance(form, Struct | Instant) or getattr(form, "operator", None) == beside
        return text if is_bare else f"({text})"

    match node.form:
        case Struct() as atom:
            return term_text(atom)
        case Instant(at):
            return f"{at / 1e6:.15g}"
        case _ if depth > _DEEPEST:
            return "..."
        case Pair(operator, left, right):
            return f"{part(left, operator)} {operator} {part(right)}"
        case Either(left, right):
            return f"{part(left)} or {part(right)}"
        case Unless(inner):
            return node_text(inner, depth + 1)
        case Run(opener, member, function, argument, result):
            if result is None:
                return f"{part(opener, 'seq')} seq {part(member.node)} star_times"
            summary = function if argument is None else f"{function}({term_text(argument)})"
            members = f"{summary}, {node_text(member.node, depth + 1)}, {term_text(result)}"
            return f"{part(opener, 'seq')} seq aggregate({members})"


def place_of(node: Node) -> Place | None:
    """Where the pattern's last event was written; None if that is an instant."""
    while True:
        match node.form:
            case Struct(place=place):
                return place
            case Pair(right=node) | Either(right=node) | Unless(inner=node):
                pass
            case Run(member=member):
                node = member.node
            case _:
                return None
