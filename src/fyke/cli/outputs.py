"""Where results and rejects go. A file is emptied only once there is something to put in it, or
the run is over, so a run that cannot start leaves the last run's files as they were.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from fyke.cli.paths import STANDARD_OUTPUT
from fyke.cli.streams import say
from fyke.ingress import Reject
from fyke.io.writers import Changes, Writer, check_sink, check_writable, open_file, open_writer
from fyke.io.writers.loose_json import loose_json
from fyke.io.writers.terminal import printable
from fyke.model.types import FactType

_REJECTS_SHOWN = 10
_LONGEST_MESSAGE = 400


class Outputs:
    def __init__(
        self,
        sink: str,
        rejects: str | None,
        stdout: BinaryIO,
        types: Sequence[FactType],
        *,
        ordered: bool,
        live: bool,
        clear_terminal: Callable[[], None],
    ) -> None:
        """If the input is `live`, files are flushed before each wait for more."""
        if sink in STANDARD_OUTPUT:
            self._form = "terminal" if stdout.isatty() else "jsonl"
        else:
            self._form = check_sink(Path(sink))
        if rejects is not None and rejects not in STANDARD_OUTPUT:
            check_writable(Path(rejects))
        self._sink, self._rejects, self._stdout = sink, rejects, stdout
        self._types, self._ordered, self._live = types, ordered, live
        self._clear_terminal = clear_terminal
        self._files: dict[str, BinaryIO] = {}
        self._writer: Writer | None = None
        self._closing = ExitStack()
        self._shown = 0

    def write(self, changes: Changes) -> None:
        if changes:
            if self._form == "terminal":
                self._clear_terminal()
            self._results().write(changes)
        self._stdout.flush()
        if self._live:
            for file in self._files.values():
                file.flush()

    def reject(self, reject: Reject) -> None:
        if self._rejects is not None:
            file = self._file(self._rejects)
            file.write(f"{loose_json(reject._asdict())}\n".encode(errors="backslashreplace"))
            if self._live:
                file.flush()
        elif self._shown <= _REJECTS_SHOWN:
            self._clear_terminal()
            self._shown += 1
            say(
                _one_line(reject)
                if self._shown <= _REJECTS_SHOWN
                else "further rejects are only counted; --rejects PATH keeps them all"
            )

    def complete(self) -> None:
        """Makes the files that nothing was written to."""
        self._results()
        if self._rejects is not None:
            self._file(self._rejects)

    def close(self) -> None:
        self._closing.close()
        self._stdout.flush()

    def _results(self) -> Writer:
        if self._writer is None:
            opened = open_writer(self._file(self._sink), self._form, self._types, self._ordered)
            self._writer = self._closing.enter_context(opened)
        return self._writer

    def _file(self, name: str) -> BinaryIO:
        if name in STANDARD_OUTPUT:
            return self._stdout
        if name not in self._files:
            self._files[name] = self._closing.enter_context(open_file(Path(name)))
        return self._files[name]


def _one_line(reject: Reject) -> str:
    cut = "..." if len(reject.message) > _LONGEST_MESSAGE else ""
    message = reject.message[:_LONGEST_MESSAGE] + cut
    return printable(f"{reject.source}:{reject.position}: {reject.reason}: {message}")
