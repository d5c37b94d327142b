"""Rules cannot run while they use a host name that nothing is bound to."""

from fyke.model.errors import UsageError
from fyke.model.rules import Program


def unbound_names(program: Program) -> str:
    """A line for each such name, with its first use."""
    return "\n".join(f"  {name} ({span}:{span.column})" for name, span in program.unbound)


def check_bound(program: Program) -> None:
    if program.unbound:
        raise UsageError(
            "the rules use names that nothing is bound to; define them in a module for "
            "--bind module.py, or give them to fyke.load(..., bind={...})\n"
            + unbound_names(program)
        )
