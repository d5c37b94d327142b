"""One warning or error of `fyke check`: what is wrong with a rule, where, and the fix."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from fyke.languages.errors import RuleErrors
from fyke.model.errors import RuleError, Span

Kind: TypeAlias = Literal[
    "never_fires", "duplicate", "loop", "cross_product", "growth", "unread", "error"
]


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    message: str
    """What is wrong, and then the fix."""
    rule: str | None
    span: Span
    _noun: str = "rule"

    @property
    def file(self) -> str:
        return self.span.file

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        """From 1. It is 1 too where only the line is known."""
        return self.span.column or 1

    def __str__(self) -> str:
        subject = f"{self._noun} {self.rule}" if self.rule else ""
        return ": ".join(filter(None, (str(self.span), subject, self.message)))

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"kind": self.kind, "message": self.message}
        found |= {"rule": self.rule} if self.rule else {}
        found |= {"file": self.file} if self.file else {}
        return found | ({"line": self.line, "column": self.column} if self.line else {})


def findings_in(error: RuleError) -> list[Finding]:
    """For rules that cannot be loaded at all."""
    errors = error.errors if isinstance(error, RuleErrors) else (error,)
    return [Finding("error", each.message, each.rule, each.span) for each in errors]
