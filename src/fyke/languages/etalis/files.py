"""Sorts the clauses of a rule file into rules, facts and properties. Names mean nothing yet."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from fyke.languages.errors import RuleErrors
from fyke.languages.etalis.prolog import is_control, unsupported
from fyke.languages.etalis.syntax.data import duration_of, unwrapped
from fyke.languages.etalis.syntax.operators import INFIX
from fyke.languages.etalis.syntax.reader import read_terms
from fyke.languages.etalis.syntax.terms import LIST, Struct, Term, refusal, variables
from fyke.languages.sources import decoded, source_of
from fyke.languages.texts import read_rules
from fyke.model.errors import RuleError, Span

LARGEST = 64 << 20
MOST_ERRORS = 20
ALARM = ("exceptionAlarm", 2)

_IDLE = ("print_trigger", "external_trigger", "print_event", "persistent_event", "dynamic")
_WINDOWS = ("event_rule_window", "window")


@dataclass(frozen=True, slots=True)
class Definition:
    """`head <- body`, or a Prolog clause: `head :- body`, or a fact with variables and no body."""

    head: Struct
    body: Term | None
    is_prolog: bool
    label: str | None = None
    windows: tuple[int, ...] = ()
    delay: int | Term | None = None
    """The N of the head `exceptionAlarm(E, N)`; `head` is then E. A number is in microseconds."""

    @property
    def results(self) -> tuple[Term, ...]:
        """The terms to which the body must give values."""
        return (self.head,) if isinstance(self.delay, int | None) else (self.head, self.delay)


@dataclass(slots=True)
class File:
    definitions: list[Definition] = field(default_factory=list)
    facts: list[Struct] = field(default_factory=list)
    windows: list[tuple[Struct, int]] = field(default_factory=list)
    """Each with the label of its rule."""


def parse_files(paths: Iterable[str | os.PathLike[str]]) -> list[File]:
    files, errors = [], []
    for path in map(os.path.abspath, paths):
        try:
            files.append(parse(_text_of(path), path))
        except RuleError as error:
            errors.append(error)
    if errors:
        raise RuleErrors(errors)
    return files


def _text_of(path: str) -> str:
    try:
        data = read_rules(path, LARGEST + 1)
    except OSError as error:
        raise RuleError(f"cannot be read: {error.strerror}", Span(path)) from error
    if len(data) > LARGEST:
        fix = "move its facts to a .db file, and give that with --facts"
        raise RuleError(f"is larger than {LARGEST >> 20} MiB; {fix}", Span(path))
    return decoded(data)


def parse(text: str, name: str = "<etalis>") -> File:
    """Raises RuleError with the first fault of each clause."""
    if "\0" in text:
        raise RuleError("this is not a text file: it holds a zero byte", Span(name))
    file, errors = File(), []
    for _, term in read_terms(source_of(text, name)):
        try:
            if isinstance(term, RuleError):
                raise term
            _sort(term, file)
        except RuleError as error:
            errors.append(error)
            if len(errors) == MOST_ERRORS:
                break
    if errors:
        raise RuleErrors(errors)
    return file


def _sort(term: Term, file: File) -> None:
    match unwrapped(term):
        case Struct(":-" | "?-", (Struct(name),)) | Struct(name, (_,)) if name in _IDLE:
            pass
        case Struct(":-" | "?-", (directive,)):
            raise refusal(directive, "directives other than `dynamic` are not supported; remove it")
        case Struct("event_rule_property", (Struct(_, ()) as label, name, value)):
            file.windows += [(label, each) for each in _property(name, value)]
        case Struct("rule:" | ":", (label, Struct("<-", (head, body)))):
            file.definitions.append(event_rule(head, body, label))
        case Struct("<-", (head, body)):
            file.definitions.append(event_rule(head, body))
        case Struct(":-", (head, body)):
            file.definitions.append(Definition(_head(head), body, is_prolog=True))
        case fact if variables(fact):
            file.definitions.append(Definition(_head(fact), None, is_prolog=True))
        case fact:
            file.facts.append(_head(fact))


def event_rule(head: Term, body: Term, label: Term | None = None) -> Definition:
    match head:
        case Struct("rule:" | ":", (named, bare)):
            label, head = named, bare
    name, windows = (None, ()) if label is None else _label(label)
    delay: int | Term | None = None
    if isinstance(head, Struct) and head.key == ALARM:
        head, seconds = head.args
        delay = seconds if variables(seconds) else duration_of(seconds)
    return Definition(_head(head), body, False, name, windows, delay)


def _head(term: Term) -> Struct:
    if not isinstance(term, Struct) or term.name == LIST or not term.name:
        raise refusal(term, "a fact or the head of a rule must be a name, as in `seen(X)`")
    if term.name in ("do", "exceptionAlarmAbsoluteDatime"):
        raise unsupported(term)
    if is_control(term) or (term.name in INFIX and len(term.args) == 2):
        raise refusal(term, f"`{term.name}` cannot be defined; a rule is `head <- pattern.`")
    return term


def _label(term: Term) -> tuple[str, tuple[int, ...]]:
    match term:
        case Struct(name, ()):
            return name, ()
        case Struct(name, (Struct("[]", properties),)):
            windows: list[int] = []
            for each in properties:
                if not (isinstance(each, Struct) and each.key == ("property", 2)):
                    raise refusal(each, "a label lists properties, as in property(window, 60)")
                windows += _property(*each.args)
            return name, tuple(windows)
    raise refusal(term, "a label is a name, as in r1 or r1([property(window, 60)])")


def _property(name: Term, value: Term) -> list[int]:
    """The window that it sets, if any."""
    if isinstance(name, Struct) and name.name in (*_WINDOWS, "window_step"):
        return [duration_of(value)] if name.name in _WINDOWS else []
    raise refusal(
        name, "this is not a property; there are event_rule_window, window and window_step"
    )
