"""What a consequence does to the working memory, and how much of that its text foretells."""

from fyke.languages.drl.java.library.session import fact
from fyke.languages.drl.java.namesakes import Namesakes
from fyke.languages.drl.java.translation.code import ALL_FIELDS, Code
from fyke.languages.drl.java.translation.context import Context, Traces
from fyke.languages.drl.java.types import VOID
from fyke.languages.drl.syntax.expressions import Call, New
from fyke.languages.drl.syntax.source import Node
from fyke.model.objects import Effects

ACTIONS = {
    "insert": "insert",
    "insertLogical": "insert_logical",
    "update": "modify",
    "delete": "delete",
    "retract": "delete",
}
"""Each, and the engine's name for it."""


def action(cx: Context, node: Call, *, statement: bool) -> Code:
    """As a value, an insertion is the fact's handle, which is the fact."""
    kind = ACTIONS[node.name]
    if not 1 <= len(node.arguments) <= (2 if kind in ("modify", "insert") else 1):
        return cx.refuse(node, f"{node.name} takes one argument: the fact")
    given = node.arguments[-1 if kind == "modify" else 0]
    item = cx.value(given)
    if kind == "modify":
        changed = cx.traces.changed.get(item.root or "", set())
        return Code(announce(cx, item, changed, node), VOID)
    _note(cx, kind, item, node)
    cx.traces.fresh.discard(item.root or "")
    if kind != "delete" and not isinstance(given, New):
        item = Code(cx.call(fact, item.source), item.type)
    if statement:
        return Code(f"{cx.actions}.{kind}({item.source})", VOID)
    first, again = cx.kept(item)
    return Code(f"({cx.actions}.{kind}({first}), {again})[1]", item.type)


def announce(cx: Context, item: Code, changed: set[str], place: Node) -> str:
    """Tells the engine of changed fields. With none, or with `*`, any may have changed."""
    _note(cx, "modify", item, place)
    fields = None if not changed or ALL_FIELDS in changed else frozenset(changed)
    covered = fields is None or fields >= cx.traces.changed.get(item.root or "", set())
    if item.root and covered and not cx.branches:
        cx.traces.silent.discard(item.root)
    if fields and not cx.classes.closed(item.type):
        first, again = cx.kept(item)
        names = cx.call(Namesakes(fields, cx.environment.listened).of, again)
        return f"{cx.actions}.modify({first}, {names})"
    names = cx.unit.constant(fields and cx.unit.once(frozenset, fields))
    return f"{cx.actions}.modify({item.source}, {names})"


def _note(cx: Context, kind: str, item: Code, place: Node) -> None:
    if not cx.actions:
        cx.refuse(place, "only a rule's consequence can change the working memory")
    known = item.type.name if cx.classes.closed(item.type) else None
    cx.traces.types.setdefault(kind, set()).add(known)


def effects(traces: Traces) -> Effects:
    if traces.sessions:
        return Effects()

    def types(*kinds: str) -> frozenset[str] | None:
        names = {name for kind in kinds for name in traces.types.get(kind, ())}
        return None if None in names else frozenset(filter(None, names))

    return Effects(
        inserts=types("insert", "insert_logical"),
        modifies=types("modify"),
        deletes=types("delete"),
        logical="insert_logical" in traces.types,
        halts=False,
        unannounced=bool(traces.silent),
    )
