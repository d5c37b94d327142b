"""Draws an input that is meant to make some rules or queries fire, given their names."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from random import Random

from fyke.analysis.origins import is_users
from fyke.analysis.verify.inputs.drafts import Draft, Drafter
from fyke.analysis.verify.inputs.palette import Palette
from fyke.analysis.verify.inputs.productions import time_bounds
from fyke.analysis.verify.inputs.rules import scene_of_rule
from fyke.analysis.verify.inputs.streams import Input, assemble
from fyke.analysis.verify.inputs.views import scene_of_view
from fyke.model import views as v
from fyke.model.rules import Program

MOST_STEPS = 60
_CROWD = 30


class Aims:
    def __init__(self, program: Program, revise_within: int | None) -> None:
        self._palette, self._revise_within = Palette(program), revise_within
        self._scenes: dict[str, list[Callable[[Drafter], list[Draft]]]] = defaultdict(list)
        self._bounds: dict[str, list[int]] = defaultdict(list)
        for rule in self._palette.rules:
            if rule.is_final:
                self._scenes[rule.name].append(partial(scene_of_rule, rule=rule))
        for production in program.productions:
            self._bounds[production.name] += time_bounds(production)
        if program.views:
            self._add_views(program.views)
        self.names = list(self._scenes)

    def draw(self, names: Sequence[str], rng: Random, slips: float) -> Input:
        """A scene for each of them, all at about the same time."""
        drafter, drafts = Drafter(self._palette, rng, slips, _CROWD), []
        for name in names:
            drafter.note(*self._bounds[name])
            drafts += rng.choice(self._scenes[name])(drafter)
            drafter.origin += rng.choice([0, 0, drafter.bound() // 2, drafter.bound()])
        return assemble(drafts, drafter, MOST_STEPS, self._revise_within)

    def _add_views(self, views: v.Views) -> None:
        by_name = {each.name: each for each in views.views}
        for outlet in views.outlets:
            row = tuple(v.Variable(str(at)) for at in range(v.width_of(outlet.view, by_name)))
            whole = v.Derivation(row, (v.Atom(outlet.view, row),))
            self._scenes[outlet.name].append(partial(scene_of_view, derivation=whole))
        needed = v.needed_for((each.view for each in views.outlets), by_name).values()
        for each in (d for view in needed if isinstance(view, v.Derived) for d in view.derivations):
            if is_users(each):
                self._scenes[each.rule].append(partial(scene_of_view, derivation=each))
