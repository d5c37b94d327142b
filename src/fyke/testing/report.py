"""How the tests in some files went. `str` gives the text, and `to_dict` the JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fyke.io.writers.terminal import printable
from fyke.testing.coverage import Coverage
from fyke.testing.differences import Difference, lines_of


@dataclass(frozen=True, slots=True)
class Outcome:
    name: str
    file: str
    line: int
    differences: Sequence[Difference] = ()
    error: str | None = None
    """Why the test could not be run to its end."""
    notes: Sequence[str] = ()
    """What may make it check less than its author thinks."""

    @property
    def status(self) -> Literal["passed", "failed", "error"]:
        return "error" if self.error else "failed" if self.differences else "passed"

    def _lines(self) -> Iterator[str]:
        label = "ok" if self.status == "passed" else self.status.upper()
        yield f"{label:<7}{self.file}:{self.line}  {self.name}"
        below = self.error.split("\n") if self.error else lines_of(self.differences)
        yield from (f"    {each}" for each in (*below, *(f"note: {e}" for e in self.notes)))

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("name", "file", "line", "status", "error")}
        differences = [each.to_dict() for each in self.differences]
        return own | {"differences": differences, "notes": list(self.notes)}


@dataclass(frozen=True, slots=True, repr=False)
class Report:
    """True if every test passed."""

    tests: Sequence[Outcome]
    coverage: Coverage

    def __bool__(self) -> bool:
        return all(each.status == "passed" for each in self.tests)

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` gives it."""
        counts = Counter(each.status for each in self.tests)
        return {
            "passed": counts["passed"],
            "failed": counts["failed"],
            "errors": counts["error"],
            "tests": [each.to_dict() for each in self.tests],
            "coverage": self.coverage.to_dict(),
        }

    def __str__(self) -> str:
        counts = Counter[str](each.status for each in self.tests)
        words = {"passed": "passed", "failed": "failed", "error": "could not run"}
        total = ", ".join(
            f"{counts[name]:,} {word}" for name, word in words.items() if counts[name]
        )
        lines = [printable(line) for each in self.tests for line in each._lines()]
        return "\n".join([*lines, "", str(self.coverage), total])

    __repr__ = __str__
