"""The types that a rule set can output, for those who ask for one by its name or class."""

from collections import defaultdict
from collections.abc import Iterable

from fyke.io.writers import output_types
from fyke.languages.python import Definitions, type_name_of
from fyke.model.errors import suggestion
from fyke.model.rules import Program
from fyke.model.types import FactType


class OutputCatalogue:
    def __init__(self, definitions: Definitions, program: Program) -> None:
        self._definitions = definitions
        self._program = program
        self.types: dict[str, list[FactType]] = defaultdict(list)
        for kind in output_types(program):
            self.types[kind.name].append(kind)

    def including(self, others: Iterable[FactType]) -> "OutputCatalogue":
        """With the types that earlier rules have output, where these have none of that name."""
        wider = OutputCatalogue(self._definitions, self._program)
        for kind in dict.fromkeys(each for each in others if each.name not in self.types):
            wider.types[kind.name].append(kind)
        return wider

    def name_of(self, kind: str | type) -> str:
        if isinstance(kind, str):
            return kind
        if self._program.objects and kind.__name__ not in self._definitions._types.known:
            return kind.__name__
        return type_name_of(self._definitions, kind)

    def complaint(self, name: str) -> str | None:
        """What to tell a user who asks for this type, if no rule outputs it."""
        known = self.types.keys()
        if name in known or any(kind.open for kinds in self.types.values() for kind in kinds):
            return None
        return f"no rule outputs {name!r}; {suggestion(name, known)}"
