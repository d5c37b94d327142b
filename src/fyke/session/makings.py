"""What a rule set is made from, besides its Python definitions: the files of other languages.

They are kept as syntax trees, since each is lowered with the types of all the others.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from fyke.languages.python.agenda import check_focus
from fyke.model.rules import Program
from fyke.session.sparql import Sparql

if TYPE_CHECKING:
    from fyke.languages import etalis
    from fyke.languages.drl.syntax.declarations import File


@dataclass(frozen=True, slots=True)
class Makings:
    drl: "tuple[tuple[int, File], ...]" = ()
    """Each file with the number of Python rules that were defined before it."""
    bound: Mapping[str, object] = field(default_factory=dict)
    """The objects that DRL files mean by their host names."""
    flat: bool = True
    """Tests clear this, to keep every DRL rule a production."""
    etalis: "tuple[etalis.File, ...]" = ()
    policy: str = "recent"
    sparql: Sparql | None = None

    def with_drl(self, before: int, files: "Iterable[File]") -> "Makings":
        return replace(self, drl=(*self.drl, *((before, each) for each in files)))

    def joined(self, other: "Makings", before: int) -> "Makings":
        """With those of a rule set whose Python rules follow so many of this one's."""
        return replace(
            self,
            drl=(*self.drl, *((before + own, file) for own, file in other.drl)),
            bound={**self.bound, **other.bound},
            etalis=self.etalis + other.etalis,
            policy=other.policy if other.etalis else self.policy,
            sparql=(self.sparql or Sparql()).joined(other.sparql) if other.sparql else self.sparql,
        )

    def added_to(self, program: Program, names: Sequence[str], fed: frozenset[str]) -> Program:
        """The program of the Python rules with these `names`, and the DRL and ETALIS files.

        `fed` has the types of the reference facts, which ETALIS then knows to be no events.
        """
        if self.drl:
            from fyke.languages.drl.lowering import lower

            parts: list[File | str] = list(names)
            for before, file in reversed(self.drl):
                parts.insert(before, file)
            program = lower(parts, program, self.bound, self.flat)
        if self.etalis:
            from fyke.languages import etalis

            program = etalis.lower(self.etalis, program, self.policy, fed)
        groups = {e.controls.group for own in (program.rules, program.productions) for e in own}
        check_focus(program.rules, groups)
        return program
