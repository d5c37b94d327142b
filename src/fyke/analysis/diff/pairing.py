"""Pairs the results of two runs. Each is in at most one pair, and the likest are paired first.

Ids cannot do this: they change with a rule's name, with the order of its patterns, and with
anything upstream.
"""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache

from fyke.analysis.diff.outcomes import Outcome, Result
from fyke.analysis.diff.report import Diff, RuleDiff
from fyke.model.prose import counted

_MOST_MOVES = 5


class _Pairing:
    def __init__(self, old: Sequence[Result], new: Sequence[Result]) -> None:
        self.old, self.new = old, new
        """Those that have no partner yet."""
        self._heirs: dict[str, str] = {}

    def by(self, key: Callable[[Result], Hashable]) -> list[tuple[Result, Result]]:
        """A key of None pairs with nothing."""
        waiting: dict[Hashable, deque[Result]] = defaultdict(deque)
        for each in self.new if self.old else ():
            waiting[key(each)].append(each)
        waiting.pop(None, None)
        pairs, left = [], []
        for each in self.old:
            if partners := waiting.get(key(each)):
                pairs.append((each, heir := partners.popleft()))
                self._heirs[each.row.id] = heir.row.id
            else:
                left.append(each)
        taken = {heir for _, heir in pairs}
        self.old, self.new = left, [each for each in self.new if each not in taken]
        return pairs

    def by_match(self) -> list[tuple[Result, Result]]:
        """A cause that was itself paired stands for its partner."""
        olds = set(self.old)

        def match(result: Result) -> Hashable:
            causes: Iterable[str] = result.row.causes
            if result in olds:
                causes = [self._heirs.get(each, each) for each in causes]
            return (result.rule, result.row.type.name, frozenset(causes)) if causes else None

        return self.by(match)


def compared(old: Outcome, new: Outcome, examples: int, notes: Iterable[str] = ()) -> Diff:
    # What stood before both runs, and only one withdraws, the other still has.
    pairing = _Pairing(
        [*(e for key, e in new.inherited.items() if key not in old.inherited), *old.results],
        [*(e for key, e in old.inherited.items() if key not in new.inherited), *new.results],
    )
    content = cache(Result.content)
    same = pairing.by(lambda each: (each.rule, each.row.causes, content(each)))
    same += pairing.by(lambda each: (each.rule, content(each)))
    moved = pairing.by(content)
    changed = pairing.by_match()

    made = (each.rule for own in (new, old) for each in (*own.results, *own.inherited.values()))
    names = dict.fromkeys((*new.meanings, *old.meanings, *made))
    rules = {name: _rule(name, old, new) for name in names}
    for _, result in (*same, *moved):
        rules[result.rule].unchanged += 1
    for result, _ in moved:
        rules[result.rule].handed_on += 1
    for result in pairing.new:
        rules[result.rule].note("added", (result,), examples)
    for result in pairing.old:
        rules[result.rule].note("removed", (result,), examples)
    for pair in changed:
        rules[pair[0].rule].note("changed", pair, examples)
    told = [*notes, *_of_moves(moved), *_of_input(old, new)]
    read, rejected = max(old.read, new.read), (old.rejected, new.rejected)
    return Diff(tuple(rules.values()), read, rejected, tuple(dict.fromkeys(told)))


def _rule(name: str, old: Outcome, new: Outcome) -> RuleDiff:
    before, after = old.meanings.get(name), new.meanings.get(name)
    status = "same" if before == after else "edited" if before and after else None
    return RuleDiff(
        name,
        status or ("new" if after else "gone"),
        firings=(old.firings[name], new.firings[name]),
        errors=(old.errors[name], new.errors[name]),
        error=new.first_errors.get(name) or old.first_errors.get(name),
    )


def _of_moves(moved: Iterable[tuple[Result, Result]]) -> Iterator[str]:
    counts = Counter((before.rule, after.rule) for before, after in moved)
    for (before, after), count in counts.most_common(_MOST_MOVES):
        yield f"{after} now gives {counted(count, 'result')} that {before} gave"
    if (more := len(counts) - _MOST_MOVES) > 0:
        yield f"results have moved between {counted(more, 'more pair')} of rules"


def _of_input(old: Outcome, new: Outcome) -> Iterator[str]:
    is_alike = (old.rejected, str(old.first_reject)) == (new.rejected, str(new.first_reject))
    for whose, side in (
        [("both", new)] if is_alike else [("the old rules", old), ("the new rules", new)]
    ):
        if first := side.first_reject:
            where = f"{os.path.basename(first.source)}:{first.position}: {first.message}"
            yield f"{whose} reject {counted(side.rejected, 'record')}; the first is {where}"
    if old.pending != new.pending:
        yield (
            f"at the end, {counted(old.pending, 'timer')} of the old rules and {new.pending:,} of "
            "the new had not run, so some results may only come later"
        )
