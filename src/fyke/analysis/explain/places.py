"""Where a rule or a condition was written. A file below the current folder is named from there."""

import linecache
import os
from collections.abc import Mapping

from fyke.analysis.explain.answers import Condition, RulePlace
from fyke.model.errors import Span
from fyke.model.types import Value


def file_of(span: Span) -> str:
    return span.file.removeprefix(os.getcwd() + os.sep)


def rule_at(span: Span, name: str) -> RulePlace:
    return RulePlace(name, file_of(span), span.line)


def condition_at(span: Span, text: str, values: Mapping[str, Value]) -> Condition:
    code = linecache.getline(span.file, span.line).strip()
    return Condition(" ".join(text.split()), file_of(span), span.line, code, values)
