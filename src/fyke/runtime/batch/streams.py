"""The tokens of each DStream in one batch, given those of the alpha and wait DClusters."""

from collections.abc import Iterator, Mapping

from fyke.network.dress import BetaDCluster, DStream, TerminalDCluster
from fyke.network.nodes import slot
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.index import CHUNK
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.search import Search, join
from fyke.runtime.batch.tokens import Tokens


class Streams:
    """Joins run when asked for, in bounded chunks. A small result is kept for the next rule."""

    def __init__(self, joins: Mapping[int, BetaDCluster], memories: Mapping[int, Memory]) -> None:
        self.starts: dict[int, Tokens] = {}
        self.memories = memories
        self._joins = joins
        self._kept: dict[int, list[Tokens]] = {}

    def facts(self, stream: DStream) -> Facts | None:
        tokens = self.starts.get(stream.id)
        return tokens.facts[slot(0)] if tokens else None

    def tokens(self, stream: DStream) -> Iterator[Tokens]:
        if stream.id in self._kept:
            yield from self._kept[stream.id]
        elif cluster := self._joins.get(stream.id):
            search = Search(cluster.lookup, self.memories[cluster.right.id])
            chunks, size = [], 0
            for chunk in (c for left in self.tokens(cluster.left) for c in join(search, left)):
                if (size := size + len(chunk)) <= CHUNK:
                    chunks.append(chunk)
                yield chunk
            if size <= CHUNK:
                self._kept[stream.id] = chunks
        elif tokens := self.starts.get(stream.id):
            yield tokens

    def of_rule(self, cluster: TerminalDCluster) -> Iterator[Tokens]:
        for path, stream in zip(cluster.node.paths, cluster.inputs, strict=True):
            yield from (chunk.renamed(path.variables) for chunk in self.tokens(stream))
