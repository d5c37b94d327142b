"""The source of a firing: first all its values and ids, then its effects in the order written."""

from collections.abc import Sequence

from fyke.model.changes import ChangeRow, PendingCall
from fyke.model.expressions import Edge, ResultId, walk
from fyke.model.ids import consequence_tag, set_member_id
from fyke.model.rules import MATCH, Call, Emit, Focus, Halt, Insert, Retract, Update
from fyke.model.steps import Fact
from fyke.model.types import INT, FactType
from fyke.model.values import value_key
from fyke.network.nodes import TerminalNode
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import FACT, ORDER, VALUES, Composite, Entry
from fyke.runtime.rete.ids import write_id
from fyke.runtime.rete.scope import RESULT_ID, Scope
from fyke.runtime.rete.source import tuple_of
from fyke.runtime.rete.tables import Origin


class Consequences:
    def __init__(
        self,
        context: Context,
        node: TerminalNode,
        scope: Scope,
        joined: dict[str, str],
        oldest: Sequence[str],
    ) -> None:
        """`joined` has the local of each variable; `oldest` is the source of each window's."""
        self._context, self._node, self._scope, self._joined = context, node, scope, joined
        self._source = source = scope.source
        self._memory = source.bind(context.memory)
        self._oldest = [source.let(each) for each in oldest]
        self._values: dict[int, str] = {}
        self._ids: dict[int, str] = {}
        self._start = self._end = "None"
        repeats = any(each.deadline and each.deadline.grid for each in node.rule.quantifiers)
        self._deadline = " + (now,)" if repeats else ""
        if not node.standing:
            facts = [scope.facts[var] for var in joined]
            starts = [f"{each.fact}.start" for each in facts if each.type.is_event]
            self._start, self._end = source.let(starts[0]), "now"
            for start in starts[1:]:
                source.line(f"if {start} < {self._start}: {self._start} = {start}")
            for entry in self._oldest:
                start = f"{entry}[{FACT}].start"
                source.line(f"if {entry} and {start} < {self._start}: {self._start} = {start}")
            scope.instants = {Edge(MATCH, "start"): self._start, Edge(MATCH, "end"): "now"}

    def write_values(self) -> None:
        """Calls come last, as they may read the id of a fact that is written after them."""
        source, consequences = self._source, self._node.rule.consequences
        numbers = sorted(range(len(consequences)), key=lambda n: isinstance(consequences[n], Call))
        for number in numbers:
            values = consequences[number].values
            if any(isinstance(part, ResultId) for value in values for part in walk(value)):
                source.line(f"{RESULT_ID} = {self._result_id(number)}")
            self._values[number] = source.let(tuple_of(list(map(self._scope.value, values))))
        if not consequences:
            source.line("pass")

    def write_effects(self) -> None:
        source, consequences = self._source, self._node.rule.consequences
        for number, consequence in enumerate(consequences):
            if isinstance(consequence, Emit | Insert):
                self._id(number, consequence)
        entries = [*self._joined.values(), *self._oldest]
        made = (each for each in consequences if isinstance(each, Emit | Insert | Update))
        if any(isinstance(each, Update) or not each.type.partial for each in made):
            source.line(f"causes = {self._causes(entries)}")
        for number, consequence in enumerate(consequences):
            match consequence:
                case Emit(kind) | Insert(kind):
                    write = (
                        self._write_event if kind.declared and kind.is_event else self._write_plain
                    )
                    write(number, consequence)
                case Update():
                    self._write_update(number, consequence)
                case Retract(var):
                    source.line(f"if held := {self._live(var)}: {self._memory}.take(held)")
                case Focus(group):
                    source.line(f"{source.bind(self._context.agenda.focus)}({source.bind(group)})")
                case Halt():
                    source.line(f"{source.bind(self._context.agenda.halt)}()")
                case Call(function):
                    ids = tuple_of([f"{each}[{FACT}].id" for each in self._joined.values()])
                    head = f"{source.bind(self._node.rule.name)}, {source.bind(function)}"
                    call = f"{source.bind(PendingCall)}({head}, {self._values[number]}, {ids})"
                    source.line(f"{self._memory}.output.calls.append({call})")

    def _causes(self, entries: list[str]) -> str:
        rule, bind, types = self._node.rule, self._source.bind, self._context.network.program.types
        kinds = (types[each.type] for each in rule.all_patterns())
        if any(kind.partial or kind.schedule for kind in kinds):
            return f"tuple([id for _, id, _ in {bind(_listed)}({tuple_of(entries)})])"
        if len(entries) == 1:
            return f"({entries[0]}[{FACT}].id,)"
        any_order = f"{bind(_causes)}({tuple_of(entries)})"
        ids = tuple_of([f"{each}[{FACT}].id" for each in entries])
        in_order = " < ".join(f"{each}[{ORDER}]" for each in entries)
        return any_order if self._oldest else f"({ids} if {in_order} else {any_order})"

    def _write_event(self, number: int, made: Emit | Insert) -> None:
        source, memory, kind = self._source, self._memory, made.type
        id, values, is_new = self._ids[number], self._values[number], "True"
        if isinstance(made, Emit) and kind.distinct:
            keys = f"*map({source.bind(value_key)}, {values})"
            is_new = f"{memory}.claim(({source.bind(kind.name)}, {self._start}, now, {keys}))"
        elif self._is_member(made):
            is_new = f"{memory}.claim({id})"
        with source.block(f"if {is_new}"):
            interval = f", {self._start}, now"
            if kind.partial:
                listed = f"{source.bind(_listed)}({tuple_of(self._carried(made))})"
                event = source.let(self._fact(number, kind, f"{interval}, listed={listed}"))
            else:
                source.line(f"{memory}.rows.append({self._row(kind, id, values)})")
                event = source.let(self._fact(number, kind, interval))
            alphas = f"{source.bind(self._context.memory.selectors[kind.name])}({event})"
            if kind.queued:
                source.line(f"{memory}.queue.append(({event}, {alphas}))")
            else:
                source.line(f"{memory}.enter({event}, {alphas})")

    def _carried(self, made: Emit | Insert) -> list[str]:
        if isinstance(made, Emit) and made.causes is not None:
            return [self._joined[var] for var in made.causes]
        return [*self._joined.values(), *self._oldest]

    def _write_plain(self, number: int, made: Emit | Insert) -> None:
        source, kind, id = self._source, made.type, self._ids[number]
        row, emits = self._row(kind, id, self._values[number]), isinstance(made, Emit)
        needs_support = emits and self._node.standing
        if not kind.declared and not needs_support:
            source.line(f"{self._memory}.rows.append({row})")
            return
        table = source.bind(self._context.memory.tables[kind.name] if kind.declared else None)
        origin = self._origin(number, emits, self._is_member(made))
        join_set = f"{source.bind(self._context.support.join_set)}({table}, {id}, match)"
        is_new = f"{id} not in {table}.by_id or not {join_set}" if self._is_member(made) else "True"
        with source.block(f"if {is_new}"):
            fact = self._fact(number, kind)
            source.line(f"held = {self._memory}.add({table}, {fact}, {row}, {origin}, token)")
            if needs_support:
                source.line("held.founder = match; match.products += (held,)")

    def _write_update(self, number: int, update: Update) -> None:
        kind, entry = self._scope.facts[update.var].type, self._joined[update.var]
        given = {name: f"{self._values[number]}[{n}]" for n, name in enumerate(update.fields)}
        values = [given.get(f.name, f"{entry}[{VALUES}][{n}]") for n, f in enumerate(kind.fields)]
        row = self._row(kind, f"{entry}[{FACT}].id", tuple_of(values))
        origin = self._origin(number, emits=False)
        fields = self._source.bind(frozenset(update.fields))
        with self._source.block(f"if held := {self._live(update.var)}"):
            self._source.line(f"{self._memory}.update(held, {row}, {origin}, token, {fields})")

    def _origin(self, number: int, emits: bool, is_member: bool = False) -> str:
        rank, rule = self._node.rank, self._node.rule
        maker, width = (rule.name, rule.branch), len(rule.patterns)
        return self._source.bind(Origin(rank, number, emits, is_member, maker, width))

    def _live(self, var: str) -> str:
        return f"{self._memory}.live.get({self._joined[var]}[{ORDER}])"

    def _row(self, kind: FactType, id: str, values: str) -> str:
        bind = self._source.bind
        parts = f"'+', {bind(kind)}, {id}, {bind(self._node.rule.name)}, {self._start}, {self._end}"
        # The constructor of a named tuple is a Python function, and costs three times this.
        return f"{bind(tuple.__new__)}({bind(ChangeRow)}, ({parts}, causes, {values}))"

    def _fact(self, number: int, kind: FactType, interval: str = "") -> str:
        bind = self._source.bind
        parts = f"{bind(kind.name)}, {self._ids[number]}, {self._values[number]}"
        return f"{bind(Composite if kind.partial else Fact)}({parts}{interval})"

    def _is_member(self, made: Emit | Insert) -> bool:
        kind = made.type
        return isinstance(made, Emit) and kind.declared and kind.name in self._context.recursive

    def _result_id(self, call: int) -> str:
        for number, consequence in enumerate(self._node.rule.consequences):
            if isinstance(consequence, Emit | Insert):
                return self._id(number, consequence)
        deadline = [("now", INT)] if self._deadline else []
        return write_id(self._source, *self._hashed(call, ""), deadline)

    def _id(self, number: int, made: Emit | Insert) -> str:
        if number not in self._ids:
            self._ids[number] = self._new_id(number, made)
        return self._ids[number]

    def _new_id(self, number: int, made: Emit | Insert) -> str:
        source, kind, values = self._source, made.type, self._values[number]
        name, (tag, facts) = source.bind(kind.name), self._hashed(number, kind.name)
        if self._is_member(made):
            interval = f"{self._start}, now" if kind.is_event else "None, None"
            return source.let(f"{source.bind(set_member_id)}({name}, {interval}, {values})")
        if isinstance(made, Insert) and kind.declared and not kind.is_event:
            hashed = f"{source.bind(tag)}, {tuple_of(facts)}, {values}{self._deadline}"
            return source.let(f"{self._memory}.free_id({name}, {hashed})")
        typed = [(f"{values}[{at}]", each.type) for at, each in enumerate(made.values)]
        return write_id(source, tag, facts, [*typed, ("now", INT)] if self._deadline else typed)

    def _hashed(self, number: int, type_name: str) -> tuple[bytes, list[str]]:
        """The tag of `derived_id`, and the source of its causes."""
        facts = [f"{each}[{FACT}]" for each in self._joined.values()]
        facts += [f"{each} and {each}[{FACT}]" for each in self._oldest]
        rule = self._node.rule
        position = rule.branch * len(rule.consequences) + number
        return consequence_tag(rule.name, position, type_name), facts


def _causes(entries: Sequence[Entry | None]) -> tuple[str, ...]:
    ids, last = [], None
    for entry in sorted(filter(None, entries)):
        if entry[ORDER] != last:
            last = entry[ORDER]
            ids.append(entry[FACT].id)
    return tuple(ids)


def _listed(entries: Sequence[Entry | None]) -> tuple[tuple[int, str, int], ...]:
    """As `Composite.listed`."""
    found: list[tuple[int, str, int]] = []
    for order, _, arrival, _, fact in filter(None, entries):
        time = arrival if fact.end is None else fact.end
        found += fact.listed if isinstance(fact, Composite) else ((order, fact.id, time),)
    return tuple(dict.fromkeys(sorted(found)))
