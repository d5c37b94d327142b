"""Rules and options on their way to the executors, and their plan once they are there."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa

from fyke.cluster.routing import Router
from fyke.ingress import Source
from fyke.model.errors import UsageError
from fyke.model.rules import Program
from fyke.model.types import FactType, Field
from fyke.planner.stages import Layout, lay_out
from fyke.runtime.batch.shards import ShardRuntime
from fyke.session.bindings import check_bound
from fyke.session.options import BUCKETS, Options
from fyke.session.ruleset import RuleSet, plan_of

MOST_BUCKETS = 4_096


class Deployment:
    """A job as one process has it. It holds no facts, so all tasks there share it."""

    def __init__(
        self,
        program: Program,
        options: Options,
        buckets: int,
        staged: bool = True,
        rules: RuleSet | None = None,
    ) -> None:
        self.program, self.options, self.buckets = program, options, buckets
        self.staged, self.rules = staged, rules or RuleSet()
        self.layout = _laid_out(_Same(program), buckets, options.revise_within, staged)

    @cached_property
    def routers(self) -> list[Router]:
        """One for each team."""
        return list(map(Router, self.layout.teams))

    def runtime(self, bucket: int, lasting: bool = False, now: int | None = None) -> ShardRuntime:
        """An empty working memory. All that it outputs is this bucket's to report, but for unknown
        retractions and redeliveries, which only `HOME` reports. `now` stands in for the option."""
        team, options = self.layout.team_of(bucket), self.options
        share = team.keys, team.buckets.index(bucket), len(team.buckets)
        now = options.now if now is None else now
        limits = options.firing_limit, now, options.match_limit
        return ShardRuntime(team.network, *share, *limits, lasting)

    def pack(self, contents: object) -> bytes:
        """For another process with the same job. Nothing packed this way is stored."""
        file = io.BytesIO()
        _Packer(file, self.program).dump(contents)
        return file.getvalue()

    def unpack(self, data: Any) -> Any:
        unpickler = _Unpacker(io.BytesIO(data))
        unpickler.types = self.program.types
        return unpickler.load()


class _Same:
    """A program as a key: comparing two would cost as much as planning one."""

    def __init__(self, program: Program) -> None:
        self.program = program

    def __hash__(self) -> int:
        return id(self.program)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.program is self.program


@lru_cache(maxsize=4)
def _laid_out(same: _Same, buckets: int, revise_within: int | None, staged: bool) -> Layout:
    return lay_out(same.program, buckets, revise_within, staged)


class _Packer(pickle.Pickler):
    """Types can hold users' functions, and each process has those already."""

    def __init__(self, file: io.BytesIO, program: Program) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._types = program.types

    def persistent_id(self, value: Any) -> str | None:
        is_known = type(value) is FactType and self._types.get(value.name) is value
        return value.name if is_known else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, pa.Array) and value.get_total_buffer_size() > 2 * value.nbytes:
            return pa.concat_arrays([value]).__reduce__()  # Or a slice would take all along.
        return (Field, (value.name, value.type)) if type(value) is Field else NotImplemented


class _Unpacker(pickle.Unpickler):
    types: dict[str, FactType]

    def persistent_load(self, name: str) -> FactType:
        return self.types[name]


@dataclass(frozen=True, slots=True)
class Job:
    """Small enough to be part of each task, or else broadcast by Spark."""

    recipe: bytes = field(repr=False)
    """See `shipping`."""
    options: Options
    buckets: int
    staged: bool
    original: Deployment | None = field(default=None, repr=False, compare=False)
    """It stays on the driver, where to unpickle the recipe would rewrite the user's classes."""

    def deployed(self) -> Deployment:
        """Each process plans a job once."""
        return self.original or _deployed(self)

    def unstaged(self) -> "Job":
        """One in which no bucket hands events on to another."""
        own = self.deployed()
        original = Deployment(own.program, own.options, own.buckets, False, own.rules)
        return replace(self, staged=False, original=original)

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self.recipe, self.options, self.buckets, self.staged)


def job_of(
    rules: RuleSet, options: Options, buckets: int | None = None, facts: Sequence[Source] = ()
) -> Job:
    """`facts` are only looked at for what they tell of the rules."""
    from fyke.cluster.shipping import recipe_of

    check_bound(program := plan_of(rules, None, facts).program)
    original = Deployment(program, options, checked_buckets(buckets), rules=rules)
    return Job(recipe_of(rules, facts), options, original.buckets, True, original)


def checked_buckets(buckets: int | None) -> int:
    if buckets is not None and (type(buckets) is not int or not 1 <= buckets <= MOST_BUCKETS):
        raise UsageError(
            f"buckets must be a whole number from 1 to {MOST_BUCKETS}, not {buckets!r}"
        )
    return buckets or BUCKETS


@lru_cache(maxsize=4)
def _deployed(job: Job) -> Deployment:
    from fyke.cluster.shipping import rebuilt

    rules, program = rebuilt(job.recipe)
    return Deployment(program, job.options, job.buckets, job.staged, rules)
