"""Java's statements. Every loop that could go on for ever draws on the function's fuel."""

from collections.abc import Iterable
from dataclasses import replace

from fyke.languages.drl.java.translation.actions import announce
from fyke.languages.drl.java.translation.assignments import assignment, changes_of, increment
from fyke.languages.drl.java.translation.calls import call
from fyke.languages.drl.java.translation.code import Code
from fyke.languages.drl.java.translation.coercions import assigned, condition, typed
from fyke.languages.drl.java.translation.comparisons import key_of
from fyke.languages.drl.java.translation.names import is_value
from fyke.languages.drl.java.translation.outside import unless_rehearsed
from fyke.languages.drl.java.translation.writer import Loop, Writer
from fyke.languages.drl.java.types import NULL, OBJECT, VOID, JavaType, Kind, named
from fyke.languages.drl.java.values.containers import elements
from fyke.languages.drl.java.values.exceptions import catchable, exhausted, null_pointer, throwable
from fyke.languages.drl.syntax import statements as s
from fyke.languages.drl.syntax.expressions import Assign, Call, Expression, Increment, Name, New
from fyke.languages.drl.syntax.source import Node
from fyke.model.errors import suggestion

_JUMPS = ("break", "continue")


def write_all(out: Writer, statements: Iterable[s.Statement]) -> None:
    for each in statements:
        write(out, each)


def write(out: Writer, node: s.Statement, labels: tuple[str, ...] = ()) -> None:
    cx = out.cx
    match node:
        case s.Evaluate():
            _evaluate(out, node.expression)
        case s.Local():
            _local(out, node)
        case s.Modify():
            _modify(out, node)
        case s.Labelled():
            write(out, node.body, (*labels, node.label))
        case s.While() | s.DoWhile() | s.For():
            with cx.block():
                _repeat(out, node, Loop(labels, _JUMPS))
        case s.ForEach():
            _for_each(out, node, Loop(labels, _JUMPS))
        case s.Switch():
            _switch(out, node, Loop(labels, ("break",)))
        case _ if labels:
            with out.loop("for _ in (0,)", Loop(labels, ())):
                write(out, node)
        case s.Block():
            with cx.block():
                write_all(out, node.statements)
        case s.If():
            _if(out, node)
        case s.Break() | s.Continue():
            _jump(out, node)
        case s.Return():
            _return(out, node)
        case s.Throw():
            out.write(f"raise {cx.call(throwable, cx.value(node.value).source)}")
        case s.Try():
            _try(out, node)


def _evaluate(out: Writer, node: Expression) -> None:
    match node:
        case Call():
            code = unless_rehearsed(out.cx, node, call(out.cx, node, statement=True))
        case Assign():
            code = assignment(out.cx, node, statement=True)
        case Increment():
            code = increment(out.cx, node, statement=True)
        case _:
            code = out.cx.value(node)
    out.write(code.source)


def _declare(out: Writer, name: str, of: JavaType, place: Node) -> str:
    if out.cx.scope.get(name) and not out.cx.mvel:
        out.cx.refuse(place, f"the variable {name} is already defined")
    out.cx.traces.changed.pop(name, None)
    out.cx.traces.fresh.discard(name)
    return out.cx.declare(name, of).source


def _local(out: Writer, node: s.Local) -> None:
    cx = out.cx
    of = cx.classes.type(node.type) if node.type else OBJECT
    if node.value is None:
        value = Code(cx.literal(of.zero), of)
    elif node.type or cx.mvel:
        value = typed(cx, node.value, of)
    else:
        value = cx.value(node.value)
        of = OBJECT if value.type is NULL else value.type
    out.write(f"{_declare(out, node.name, of, node)} = {value.source}")
    cx.traces.fresh.discard(value.root or "")
    if isinstance(node.value, New) and not cx.loops:
        cx.traces.fresh.add(node.name)


def _modify(out: Writer, node: s.Modify) -> None:
    cx = out.cx
    target, held = cx.value(node.target), cx.temporary()
    out.write(f"{held} = {target.source}")
    subject = replace(target, source=held, root=target.root or held)
    name, traces = str(subject.root), cx.traces
    earlier, was_silent = traces.changed.pop(name, set()), name in traces.silent
    for change in changes_of(cx, subject, node.changes):
        _evaluate(out, change)
    changed = traces.changed.setdefault(name, set())
    if not was_silent:
        traces.silent.discard(name)
    fields = set(changed)
    changed |= earlier
    out.write(announce(cx, subject, fields, node))


def _if(out: Writer, node: s.If) -> None:
    rest: s.Statement | None = node
    while isinstance(rest, s.If):
        with out.under(f"{'if' if rest is node else 'elif'} {condition(out.cx, rest.test).source}"):
            write(out, rest.then)
        rest = rest.otherwise
    if rest:
        with out.under("else"):
            write(out, rest)


def _repeat(out: Writer, node: s.While | s.DoWhile | s.For, loop: Loop) -> None:
    """What comes between two rounds is written at the top, where `continue` finds it."""
    cx = out.cx
    if isinstance(node, s.For):
        write_all(out, node.setup)
    again = cx.temporary()
    out.write(f"{again} = False")
    cx.loops += 1
    with out.loop(f"for _ in {cx.fuel()}", loop, cx.call(exhausted)):
        if isinstance(node, s.For) and node.updates:
            with out.under(f"if {again}"):
                for update in node.updates:
                    _evaluate(out, update)
        if node.test:
            only = f"{again} and " if isinstance(node, s.DoWhile) else ""
            out.write(f"if {only}not {condition(cx, node.test).source}: break")
        out.write(f"{again} = True")
        write(out, node.body)
    cx.loops -= 1


def _for_each(out: Writer, node: s.ForEach, loop: Loop) -> None:
    cx = out.cx
    items, each = cx.value(node.items), cx.temporary()
    if items.type.primitive or cx.classes.closed(items.type):
        cx.refuse(node.items, f"a value of type {items.type} has no elements")
    element = Code(each, items.type.element or OBJECT)
    of = cx.classes.type(node.type) if node.type else element.type
    with out.loop(f"for {each} in {cx.call(elements, items.source)}", loop):
        value = assigned(cx, element, of, node)
        out.write(f"{_declare(out, node.name, of, node)} = {value.source}")
        cx.traces.fresh.clear()
        write(out, node.body)


def _selected(cases: dict[object, int], subject: object, default: int) -> int:
    if subject is None:
        raise null_pointer("switch on")
    return cases.get(subject, default)


def _switch(out: Writer, node: s.Switch, loop: Loop) -> None:
    cx = out.cx
    subject, start = cx.value(node.subject), cx.temporary()
    cases = ", ".join(
        f"{_label(out, label, subject.type)}: {at}"
        for at, case in enumerate(node.cases)
        for label in case.labels
    )
    default = next((at for at, case in enumerate(node.cases) if not case.labels), len(node.cases))
    chosen = cx.call(_selected, f"{{{cases}}}", key_of(cx, subject).source, str(default))
    out.write(f"{start} = {chosen}")
    with out.loop("for _ in (0,)", loop):
        shared = cx.scope
        for at, case in enumerate(node.cases):
            with out.under(f"if {start} <= {at}"):
                cx.scope = shared
                write_all(out, case.statements)


def _label(out: Writer, node: Expression, of: JavaType) -> str:
    """A bare name is that of an enum's constant, which is also its key."""
    cx = out.cx
    if not isinstance(node, Name) or is_value(cx, node.name):
        scalar = of.kind in (Kind.CHAR, Kind.WHOLE)
        return key_of(cx, typed(cx, node, of) if scalar else cx.value(node)).source
    closed = cx.classes.closed(of)
    if closed and node.name not in closed.constants:
        cx.refuse(
            node, f"{of} has no constant {node.name}; {suggestion(node.name, closed.constants)}"
        )
    return cx.literal(node.name) if of.kind is not Kind.WHOLE else cx.value(node).source


def _jump(out: Writer, node: s.Break | s.Continue) -> None:
    word = _JUMPS[isinstance(node, s.Continue)]
    for loop in reversed(out.loops):
        named_here = node.label in loop.labels and (word == "break" or word in loop.words)
        if named_here if node.label else word in loop.words:
            out.jump(loop, word)
            return
    what = f"a loop with the label {node.label}" if node.label else "a loop"
    out.cx.refuse(node, f"this {word} is not in {what}")


def _return(out: Writer, node: s.Return) -> None:
    cx = out.cx
    cx.branches += 1  # All that follows may be skipped.
    if node.value and out.result is VOID and not cx.mvel:
        cx.refuse(node, "there is no value to return here; write `return;`")
    elif not node.value and out.result not in (VOID, OBJECT):
        cx.refuse(node, f"a value of type {out.result} must be returned")
    out.write(f"return {typed(cx, node.value, out.result).source}" if node.value else "return")


def _try(out: Writer, node: s.Try) -> None:
    cx = out.cx
    with out.under("try"):
        write(out, node.body)
    if node.catches:
        error = cx.temporary()
        with out.under(f"except _Exception as {error}"):
            out.write(f"{error} = {cx.call(catchable, error)}")
            for catch in node.catches:
                tests = (f"{error}.is_a({cx.literal(each.simple)})" for each in catch.types)
                with out.under(
                    f"{'if' if catch is node.catches[0] else 'elif'} {' or '.join(tests)}"
                ):
                    out.write(f"{_declare(out, catch.name, named('Throwable'), catch)} = {error}")
                    write(out, catch.body)
            out.write(f"else: raise {error}")
    if node.final or not node.catches:
        with out.under("finally"):
            write(out, node.final or s.Block())
