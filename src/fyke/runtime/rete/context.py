"""What the rules of one runtime have in common."""

from dataclasses import dataclass, field

from fyke.network.nodes import Network
from fyke.runtime.rete.agenda import Agenda
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.join import Join
from fyke.runtime.rete.lookups import Lookups
from fyke.runtime.rete.support import Support


@dataclass(frozen=True, slots=True)
class Context:
    network: Network
    memory: WorkingMemory
    lookups: Lookups
    agenda: Agenda
    support: Support
    recursive: frozenset[str]
    """The names of types."""
    looping: frozenset[str]
    """The names of rules."""
    joins: dict[int, Join] = field(default_factory=dict)
    """Those that have been needed so far, by the id of their node."""
