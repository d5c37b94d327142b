"""The tokens of each DStream in one batch, given those of the alpha and wait DClusters."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from fyke.network.dress import BetaDCluster, DStream, TerminalDCluster
from fyke.network.nodes import slot
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.fences import search_of
from fyke.runtime.batch.gate import Gate, chain_to
from fyke.runtime.batch.index import CHUNK
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.search import join
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.meter import Stopwatch


class Streams:
    """Joins run when asked for, in bounded chunks. A small result is kept for the next rule."""

    def __init__(self, joins: Mapping[int, BetaDCluster], memories: Mapping[int, Memory]) -> None:
        self.starts: dict[int, Tokens] = {}
        self.memories = memories
        self.watch: Stopwatch | None = None
        self._joins = joins
        self._kept: dict[int, list[Tokens]] = {}

    def facts(self, stream: DStream) -> Facts | None:
        tokens = self.starts.get(stream.id)
        return tokens.facts[slot(0)] if tokens else None

    def tokens(self, stream: DStream) -> Iterator[Tokens]:
        clusters = chain_to(stream, self._joins)
        start = self.starts.get((clusters[0].left if clusters else stream).id)
        chunks: Iterable[Tokens] = [start] if start else []
        if done := [n for n, each in enumerate(clusters) if each.output.id in self._kept]:
            chunks, clusters = self._kept[clusters[done[-1]].output.id], clusters[done[-1] + 1 :]
        for cluster in clusters:
            if not chunks:
                break
            chunks = self._joined(cluster, chunks)
        yield from chunks

    def of_rule(self, cluster: TerminalDCluster, gate: Gate | None = None) -> Iterator[Tokens]:
        paths = cluster.node.paths
        starts = {path.variables[0]: t for path in paths if (t := self.starts.get(path.start))}
        if gate:
            starts = gate.passed(starts, self.memories)
        for path, stream in zip(paths, cluster.inputs, strict=True):
            if tokens := starts.get(path.variables[0]):
                own = self
                if gate:  # What it lets through is of no use to another rule.
                    own = Streams(self._joins, self.memories)
                    own.watch = self.watch
                    own.starts[path.start], joins = tokens, chain_to(stream, self._joins)
                    tokens, done = gate.ahead(tokens, path.variables, joins, self.memories)
                    if done:
                        own._kept[joins[done - 1].output.id] = [tokens]
                yield from (chunk.renamed(path.variables) for chunk in own.tokens(stream))

    def _joined(self, cluster: BetaDCluster, lefts: Iterable[Tokens]) -> Iterable[Tokens]:
        """A list if the result is small, and else an iterator."""
        search = search_of(cluster, self.memories)
        found: Iterator[Tokens] = (chunk for left in lefts for chunk in join(search, left))
        if self.watch:
            found = self.watch.making(cluster.output.id, found)
        chunks, size = [], 0
        for chunk in found:
            chunks.append(chunk)
            if (size := size + len(chunk)) > CHUNK:
                return chain(chunks, found)
        self._kept[cluster.output.id] = chunks
        return chunks
