"""All the sinks of one run, and their part of a checkpoint."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

from fyke.ingress import Reject
from fyke.io.overlap import Behind
from fyke.io.sinks import STANDARD_OUTPUT, FileSink, Resumption, Sink, StreamSink, message_sink
from fyke.io.sinks.rejects import AS_RESULT
from fyke.io.transports import scheme_of, shown
from fyke.io.transports.urls import WEBHOOKS
from fyke.io.writers import Changes, check_sink, check_writable
from fyke.model.errors import UsageError
from fyke.model.rejects import as_mapping
from fyke.model.types import FactType
from fyke.store import open_database
from fyke.store.checkpoints import Parts, StateDirectory
from fyke.store.urls import is_database, is_same, place_of

_TABLES = (".csv", ".csv.gz", ".parquet", ".xml", ".xml.gz")
_MOST_REJECTS = 1_024
"""How many are gathered before they are written."""


class Destinations:
    def __init__(
        self,
        results: Sequence[str],
        rejects: Sequence[str],
        types: Sequence[FactType],
        *,
        stdout: BinaryIO,
        ordered: bool,
        state: StateDirectory | None,
        unwritten: Callable[[Reject], None],
        store: str | None = None,
        form: str | None = None,
    ) -> None:
        """Each target is a path, a URL or `-`. With none for rejects, they go to `unwritten`.

        A target that is the run's `store` is passed over, since that gets everything anyway.
        `form` is that of results on standard output, if whether it is a terminal is not to decide.
        """
        self._stdout, self._ordered, self._state = stdout, ordered, state
        self._unwritten = unwritten
        self._form = form or ("terminal" if stdout.isatty() else "jsonl")
        self._closing = ExitStack()
        self._by_part: dict[str, Sink] = {}
        self._waiting: list[Mapping[str, object]] = []
        self._has_rejects = bool(rejects)
        self._behind = Behind()
        self.may_lag = False
        """Whether files may be written while the run goes on: it waits for no input, and
        acknowledges none. All but `write` and `flush` still wait for what came before."""

        def opened(targets: Sequence[str], types: Sequence[FactType] | None) -> list[Sink]:
            own = [t for t in targets if not (store and is_database(t) and is_same(t, store))]
            sinks = [self._open(each, types) for each in own]
            return list(dict.fromkeys(sinks))

        try:
            self._results, self._rejects = opened(results, types), opened(rejects, None)
        except BaseException:
            self._closing.close()
            raise

    def write(self, changes: Changes) -> None:
        for sink in self._results if changes else ():
            self._write(sink, changes)

    def reject(self, reject: Reject) -> None:
        if not self._has_rejects:
            self._unwritten(reject)
            return
        self._waiting.append(as_mapping(reject))
        if len(self._waiting) >= _MOST_REJECTS:
            self._write_rejects()

    def flush(self) -> None:
        self._write_rejects()
        for sink in self._by_part.values():
            self._do(sink.flush, sink, may_lag=self._behind.is_busy)

    def prepare(self) -> Parts:
        self._behind.wait()
        self._write_rejects()
        return {part: sink.prepare() for part, sink in self._by_part.items()}

    def commit(self) -> None:
        for sink in self._by_part.values():
            sink.commit()

    def check_types(self, types: Sequence[FactType]) -> None:
        self._behind.wait()
        for sink in self._results:
            sink.check_types(types)

    def complete(self) -> None:
        self._behind.wait()
        self._write_rejects()
        for sink in self._by_part.values():
            sink.complete()

    def close(self) -> None:
        with self._closing:
            self._behind.close()
            self._write_rejects()

    def _write(self, sink: Sink, changes: Changes) -> None:
        """Rows are written in Python, which another thread would do no sooner."""
        self._do(partial(sink.write, changes), sink, may_lag=not isinstance(changes, list))

    def _do(self, job: Callable[[], None], sink: Sink, may_lag: bool) -> None:
        if not isinstance(sink, StreamSink):
            job()
        elif may_lag and self.may_lag and not sink.is_terminal:
            self._behind.put(job, len(self._by_part))
        else:
            self._behind.wait()
            job()

    def _write_rejects(self) -> None:
        waiting, self._waiting = self._waiting, []
        for sink in self._rejects if waiting else ():
            self._do(partial(sink.write_rejects, waiting), sink, may_lag=False)

    def _open(self, target: str, types: Sequence[FactType] | None) -> Sink:
        """`types` is None for rejects. A sink keeps its mark when only a password changes."""
        role, place = "rejects" if types is None else "results", _place(target)
        part = part_of(self._state, "tables" if is_database(target) else role, place)
        if part in self._by_part and is_database(target):
            return self._by_part[part]  # Results and rejects belong to one run there.
        if part in self._by_part:
            raise UsageError(f"{role} would go to {_shown(target)} twice; name it once")
        sink = self._by_part[part] = self._sink(target, types, resumption_of(self._state, part))
        self._closing.callback(sink.close)
        return sink

    def _sink(
        self, target: str, types: Sequence[FactType] | None, resumption: Resumption | None
    ) -> Sink:
        if is_database(target):
            return open_database(target, resumption)
        if scheme_of(target):
            return message_sink(target, self._ordered, resumption)
        if target in STANDARD_OUTPUT:
            form = "jsonl" if types is None else self._form
            return StreamSink(self._stdout, form, types or (), self._ordered)
        path = Path(target)
        check_writable(path)
        as_lines = types is None and not path.name.lower().endswith(_TABLES)
        form = "jsonl" if as_lines else check_sink(path)
        return FileSink(
            path, form, [AS_RESULT] if types is None else types, self._ordered, resumption
        )


def part_of(state: StateDirectory | None, role: str, place: str) -> str:
    """The name of a sink's mark in a checkpoint. A file keeps it when its path is spelled anew."""
    spellings = [place]
    if not scheme_of(place):
        for whole in (os.path.abspath(place), os.path.realpath(place)):
            spellings.append(whole)
            with suppress(ValueError):  # It is on another drive.
                spellings += [os.path.relpath(whole), os.path.join(".", os.path.relpath(whole))]
    parts = [_part(role, each) for each in spellings]
    return next((each for each in parts if state and each in state.restored), parts[0])


def _part(role: str, place: str) -> str:
    digest = blake2b(f"{role} {place}".encode(errors="replace"), digest_size=8)
    return f"sinks/{digest.hexdigest()}"


def resumption_of(state: StateDirectory | None, part: str) -> Resumption | None:
    if state is None:
        return None
    name = f"{state.run}-{part.removeprefix('sinks/')}"
    return Resumption(name, state.restored.get(part), bool(state.restored))


def _place(target: str) -> str:
    """Webhooks are told apart by what is not shown of them, and their marks are empty anyway."""
    return target if scheme_of(target) in WEBHOOKS else _shown(target)


def _shown(target: str) -> str:
    target = place_of(target) if is_database(target) else target
    return shown(target) if scheme_of(target) else os.path.normpath(target)
