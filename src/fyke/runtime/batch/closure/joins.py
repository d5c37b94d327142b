"""One derivation, semi-naively: a turn makes only the matches with a row that is new to it."""

from collections.abc import Iterator, Mapping, Sequence

from fyke.model.views import Atom, Derivation, Let, Part, Test, Variable, mentioned_by
from fyke.planner.views.joins import key_columns, order_joins
from fyke.runtime.batch.closure.selections import selection_of
from fyke.runtime.batch.closure.tables import Table
from fyke.runtime.batch.closure.tokens import Tokens
from fyke.runtime.protocol import MatchLimitError


class Join:
    def __init__(
        self,
        view: str,
        derivation: Derivation,
        tables: Mapping[str, Table],
        shortcut: Atom | None,
        limit: int,
    ) -> None:
        """The atom `shortcut` need not match the rows that this derivation first gave."""
        self.view, self.derivation, self.follows_links = view, derivation, shortcut is not None
        self._table, self._limit, self._maker = tables[view], limit, id(self)
        self._dictionary = self._table.dictionary
        self._parts = list(dict.fromkeys(derivation.body))
        self._selections = {}
        for atom in dict.fromkeys(derivation.atoms):
            own = set() if atom.negated else set(mentioned_by(atom))
            tests = [e for e in self._parts if isinstance(e, Test) and _reads_only(e, own)]
            self._parts = [each for each in self._parts if each not in tests]
            barred = self._maker if atom == shortcut else 0
            formulas = [each.formula for each in tests]
            self._selections[atom] = selection_of(tables[atom.view], atom, formulas, barred)
        self._atoms = [each for each in self._selections if not each.negated]
        self._selected = [self._selections[each] for each in self._atoms]
        self._seen: list[int] | None = None
        self._spans: dict[Atom, range] = {}
        self._orders: dict[tuple[int, ...], list[Part]] = {}

    def advance(self) -> bool:
        """Whether that added a row."""
        if not all(each.size() for each in self._selected):
            return False
        sizes, before = [each.size() for each in self._selected], self._table.size
        if sizes == self._seen:
            return False
        seen, self._seen = self._seen or [0] * len(sizes), sizes
        for new in range(max(1, len(sizes))):
            spans = [*map(range, seen[:new]), *map(range, seen[new : new + 1], sizes[new:])]
            spans += map(range, sizes[new + 1 :])
            if all(spans):
                self._spans = dict(zip(self._atoms, spans, strict=True))
                self._derive(tuple(len(each).bit_length() for each in spans), before)
        return self._table.size > before

    def fan_out(self, atom: Atom, columns: tuple[int, ...]) -> float:
        """With this it is the `Statistics` by which its own atoms are ordered."""
        return 1 + (len(self._spans[atom]) - 1) * self._selections[atom].share(columns)

    def _derive(self, magnitudes: tuple[int, ...], before: int) -> None:
        if magnitudes not in self._orders:
            order = order_joins(self._parts, None, self)
            self._orders[magnitudes] = [self._parts[n] for n in order]
        for tokens in self._through(self._orders[magnitudes], Tokens(1, {})):
            head = [tokens.values(each, self._dictionary) for each in self.derivation.head]
            self._table.add(head, tokens.size, self._maker)
            if self._table.size - before > self._limit:
                raise MatchLimitError(self.derivation.rule, self._limit)

    def _through(self, parts: Sequence[Part], tokens: Tokens) -> Iterator[Tokens]:
        """Depth first, so that only one chunk of each join is held."""
        stack = [iter([tokens])]
        while stack:
            if (chunk := next(stack[-1], None)) is None:
                stack.pop()
            elif chunk.size and len(stack) > len(parts):
                yield chunk
            elif chunk.size:
                stack.append(self._step(parts[len(stack) - 1], chunk))

    def _step(self, part: Part, tokens: Tokens) -> Iterator[Tokens]:
        if isinstance(part, Test):
            yield tokens.where(tokens.passing(part.formula, self._dictionary))
        elif isinstance(part, Let):
            values = tokens.values(part.formula, self._dictionary)
            columns = {part.variable: values} | tokens.columns
            yield Tokens(tokens.size, columns).where(columns[part.variable] == values)
        else:
            yield from self._join(part, tokens)

    def _join(self, atom: Atom, tokens: Tokens) -> Iterator[Tokens]:
        selection, columns = self._selections[atom], key_columns(atom, tokens.columns)
        keys = [tokens.values(atom.terms[at], self._dictionary) for at in columns]
        span = range(selection.size()) if atom.negated else self._spans[atom]
        if not span:
            yield tokens
            return
        ranges = selection.ranges(columns, keys, tokens.size, span)
        fresh = {
            term: at
            for at, term in enumerate(atom.terms)
            if isinstance(term, Variable) and at not in columns
        }
        if not fresh:
            yield tokens.where((ranges.sizes() > 0) != atom.negated)
            return
        for _, owners, places in ranges.pairs():
            found = {name: selection.codes(at, places) for name, at in fresh.items()}
            yield Tokens(len(owners), tokens.take(owners).columns | found)


def _reads_only(test: Test, variables: set[Variable]) -> bool:
    return bool(read := mentioned_by(test)) and variables.issuperset(read)
