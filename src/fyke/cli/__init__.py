"""The `fyke` command."""

import gc
import sys
from collections.abc import Sequence

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Gives the exit status."""
    try:
        # Imported here, so that Ctrl-C ends cleanly while fyke is still loading too.
        from fyke.model.garbage import CollectorPause

        with CollectorPause():
            from fyke.cli.commands import execute

            if arguments is None:  # The process is ours, and its modules will never be garbage.
                gc.freeze()

        return execute(arguments)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
