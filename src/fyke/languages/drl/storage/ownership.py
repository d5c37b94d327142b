"""Finds the globals that the rules own: those whose contents they can change.

A collection is theirs unless they only read it. Any other object is the host's, and so is whatever
its methods do, unless the rules set its fields or change a collection in one.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from types import ModuleType

from fyke.languages.drl.syntax import expressions as x
from fyke.languages.drl.syntax.declarations import File
from fyke.languages.drl.syntax.source import Node
from fyke.languages.drl.syntax.statements import ForEach, Modify

_READS = re.compile(
    r"get(?!And).*|is[A-Z].*|contains.*|.*[iI]ndexOf|size|length|peek.*|equals.*|compareTo"
    r"|toString|hashCode|charAt|substring|format|parse|matcher|keySet|values|entrySet|\w+Value"
)
_CHANGES = re.compile(r"set[A-Z].*|(add|put|remove|retain)(All)?|set|clear|push|pop|offer|poll")
_DATA = (list, dict, set, deque)
_NO_STATE = (type(None), date, type, ModuleType)


def owned_globals(files: Sequence[File], bound: Mapping[str, object]) -> list[str]:
    names = {each.name for file in files for each in file.globals} & bound.keys()
    code = [part for file in files for part in (*(r.then for r in file.rules), *file.functions)]
    nodes = [node for part in code for node in part.walk()] if names else []
    changed = set(_changed(nodes))
    used = changed.union(_let_loose(nodes))
    objects = (name for name in sorted(names) if not isinstance(bound[name], _NO_STATE))
    return [name for name in objects if name in (used if _is_data(bound[name]) else changed)]


def _is_data(value: object) -> bool:
    return isinstance(value, _DATA) or type(value).__module__.startswith("fyke.languages.drl")


def _changed(nodes: list[Node]) -> Iterator[str]:
    """The names through which something is set, or a collection further in is changed."""
    for node in nodes:
        match node:
            case (
                x.Assign(target=x.Member() | x.Index()) | x.Increment(target=x.Member() | x.Index())
            ):
                yield _root(node.target)
            case x.Call(x.Name(name), method) if re.match("set[A-Z]", method):
                yield name
            case x.Call(x.Call() | x.Member() | x.Index(), method) if _CHANGES.fullmatch(method):
                yield _root(node)
            case Modify() | x.With():
                yield _root(node.children()[0])


def _let_loose(nodes: list[Node]) -> Iterator[str]:
    """The names that are used for more than a look at what they hold."""
    read: set[int] = set()
    for node in nodes:
        match node:
            case x.Call(target, method) if _READS.fullmatch(method):
                read.add(id(target))
            case x.Member(target) | x.Index(target):
                read.add(id(target))
            case x.Binary() | x.Relation() | ForEach():
                read.update(map(id, node.children()))
    return (each.name for each in nodes if isinstance(each, x.Name) and id(each) not in read)


def _root(node: Node | None) -> str:
    while isinstance(node, x.Call | x.Member | x.Index | x.Cast):
        node = node.operand if isinstance(node, x.Cast) else node.target
    return node.name if isinstance(node, x.Name) else ""
