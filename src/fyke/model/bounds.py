"""How far a verification goes."""

from dataclasses import asdict, dataclass

from fyke.model.errors import UsageError

DEPTH, MAX_EXPLORED, SAMPLES = 10, 100_000, 20


@dataclass(frozen=True, slots=True)
class Bounds:
    depth: int = DEPTH
    """The most steps in an input to the nets."""
    max_explored: int = MAX_EXPLORED
    """The most states for each pair of nets, over all its inputs."""
    samples: int = SAMPLES
    """How many inputs the runtimes get, if that makes every rule fire."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            least = {"seed": 0, "depth": 2}.get(name, 1)
            if type(value) is not int or value < least:
                flag = f"--{name.replace('_', '-')} ({name}=)"
                raise UsageError(f"{flag} is {value!r}; give a whole number from {least} up")
