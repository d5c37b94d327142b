"""What each kind of rule (`rules`, `productions`, `views`) must answer, to be explained."""

from collections.abc import Collection, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from fyke.analysis.explain.answers import Reason, WhyNot
from fyke.model.rules import Program
from fyke.model.steps import Fact
from fyke.runtime.rete import ReteRuntime

if TYPE_CHECKING:
    from fyke.analysis.explain.replay import Replay
    from fyke.analysis.explain.trees import Tree
    from fyke.analysis.explain.where import Where


class Explainer(Protocol):
    """Made as `Explainer(replay)` before the replay runs, and asked after it."""

    def attach(self, runtime: ReteRuntime, program: Program) -> None:
        """Is given each era's runtime, before it is restored or takes a step."""

    def ids(self) -> Iterable[str]:
        """Those that it can explain, and that are not of an output record."""

    def why(self, id: str, fact: Fact | None, tree: "Tree") -> Reason | None:
        """None unless a rule of its kind made this. Without the very `fact`, it is the newest with
        the id. `tree.of(cause, variable)` explains a cause, whatever made it."""

    def names(self) -> Collection[str]:
        """Of its rules as they are now."""

    def makers(self, type_name: str) -> Collection[str]:
        """The names of those that may make facts of this type."""

    def why_not(self, name: str, where: "Where") -> WhyNot:
        """`replay.misses_of(type_name, values)` says why a derived input never came."""


def explainers_for(replay: "Replay") -> list[Explainer]:
    programs = [era.program for era in replay.recording.unbroken]
    wanted = {
        "rules": any(each.rules for each in programs),
        "productions": any(e.productions or (e.objects and e.objects.disabled) for e in programs),
        "views": any(each.views for each in programs),
    }
    modules = (import_module(f"{__package__}.{name}") for name in wanted if wanted[name])
    return [module.Explainer(replay) for module in modules]
