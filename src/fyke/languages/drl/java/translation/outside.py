"""Calls that go to the host for their effect alone, such as `mailer.send(x);`.

A rehearsal leaves them out, unless all that they change is its own copy of a global.
"""

import re
from collections.abc import Sequence
from functools import partial

from fyke.languages.drl.java.hosts import HostName, Hosts
from fyke.languages.drl.java.translation.code import Code
from fyke.languages.drl.java.translation.context import Context
from fyke.languages.drl.java.types import OBJECT
from fyke.languages.drl.syntax import expressions as x
from fyke.model.rehearsal import is_rehearsal

_CHANGES = re.compile(
    r"(set|add|put|remove|retain|append|increment|decrement|getAnd|compute|merge|offer|poll)"
    r"([A-Z]\w*)?|clear|push|pop|sort|insert|replace"
)


def host_call(cx: Context, host: HostName, arguments: Sequence[str], *, statement: bool) -> Code:
    source = cx.call(host, *arguments)
    return Code(f"({cx.call(is_rehearsal)} or {source})" if statement else source, OBJECT)


def unless_rehearsed(cx: Context, node: x.Call, code: Code) -> Code:
    """For a statement, which may call a method of a global or of a channel."""
    root: x.Expression | None = node
    is_channel = False
    while isinstance(root, x.Call | x.Member | x.Index | x.Cast):
        is_channel |= isinstance(root, x.Call) and root.name == "getChannels"
        root = root.operand if isinstance(root, x.Cast) else root.target
    if not isinstance(root, x.Name) or cx.scope.get(root.name):
        return code
    if root.name in cx.environment.globals and _CHANGES.fullmatch(node.name):
        skips = cx.call(cx.unit.once(partial, _is_shared, cx.environment.hosts, root.name))
    elif is_channel or root.name == "channels" or root.name in cx.environment.globals:
        skips = cx.call(is_rehearsal)
    else:
        return code
    return Code(f"({skips} or {code.source})", OBJECT)


def _is_shared(hosts: Hosts, name: str) -> bool:
    return is_rehearsal() and not hosts.is_owned(name)
