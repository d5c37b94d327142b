"""The `fyke` command."""

import sys
from collections.abc import Sequence

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Gives the exit status."""
    try:
        # Imported here, so that Ctrl-C ends cleanly while fyke is still loading too.
        from fyke.cli.commands import execute

        return execute(arguments)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
