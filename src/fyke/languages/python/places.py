"""Finds the place in the user's code that an error is about. It is never a line of fyke's own."""

import dis
import inspect
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType, TracebackType

from fyke.model.errors import NOWHERE, RuleError, Span, suggestion

_FYKE = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep


def user_frames() -> Iterator[FrameType]:
    """The calls in progress outside fyke, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if not frame.f_code.co_filename.startswith(_FYKE):
            yield frame
        frame = frame.f_back


def caller() -> Span:
    """The line that called into fyke."""
    frame = next(user_frames())
    return Span(frame.f_code.co_filename, frame.f_lineno)


def definition_of(function: Callable[..., object]) -> Span:
    """The line of a function's `def`, below any decorators."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return caller()
    line = code.co_firstlineno
    if linecache.getline(code.co_filename, line).lstrip().startswith("@"):
        while (text := linecache.getline(code.co_filename, line)) and not (
            text.lstrip().startswith(("def ", "async def "))
        ):
            line += 1
    return Span(code.co_filename, line)


@contextmanager
def at(span: Span, rule: str | None = None) -> Iterator[None]:
    """Gives this place, and this rule, to a RuleError that has none."""
    try:
        yield
    except RuleError as error:
        error.span = span if error.span == NOWHERE else error.span
        error.rule = error.rule or rule
        raise


@contextmanager
def user_code(home: Span) -> Iterator[None]:
    """Turns whatever the user's code raises into a RuleError at the last of their lines that ran.

    `home` is in a file known to be theirs, even if it is installed among libraries.
    """
    try:
        yield
    except RuleError as error:
        error.span = _origin(error, home) if error.span == NOWHERE else error.span
        raise
    except (Exception, SystemExit) as error:
        raise RuleError(_describe(error), _origin(error, home)) from error


def _describe(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}"
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, AttributeError) and error.name and error.obj is not None:
        public = [name for name in dir(error.obj) if not name.startswith("_")]
        return f"{text}; {suggestion(error.name, public)}"
    if "StandIn" in text and "timedelta" in text:
        return f"{text}; multiply instead, as in x.wait * timedelta(minutes=1)"
    if re.match(r"TypeError: Rule\.(emit|insert|update)\(\) takes", text):
        return f'{text}; give each field by name, as in r.emit("Alert", card=p.card)'
    if text.startswith("TypeError: Rule.where() got an unexpected keyword"):
        return f'{text}; write a comparison, as in r.where(p.card == "c1")'
    if "StandIn" in text:
        return (
            f"{text}; a field has no value while a rule is defined, so use one of fyke's functions "
            "(one_of, contains, matches, ...) or fyke.opaque(function, field)"
        )
    return text


def _origin(error: BaseException, home: Span) -> Span:
    if isinstance(error, SyntaxError) and error.filename and os.path.exists(error.filename):
        column = error.offset or 0
        width = (error.end_offset or 0) - column if error.end_lineno == error.lineno else 1
        return Span(error.filename, error.lineno or 0, max(column, 0), width)
    foreign = (_FYKE, "<", *(sysconfig.get_path(each) + os.sep for each in ("stdlib", "purelib")))
    last, step = None, error.__traceback__
    while step:
        file = step.tb_frame.f_code.co_filename
        if file == home.file or not file.startswith(foreign):
            last = step
        step = step.tb_next
    return _operation(last) if last else home


def _operation(step: TracebackType) -> Span:
    """The text of the operation that was running; of an attribute, only its name."""
    code = step.tb_frame.f_code
    running = [each for each in dis.get_instructions(code) if each.offset <= step.tb_lasti][-1]
    line, last_line, start, stop = running.positions or (None,) * 4
    if line is None or line != last_line or start is None or stop is None:
        return Span(code.co_filename, step.tb_lineno)
    if running.opname in ("LOAD_ATTR", "LOAD_METHOD"):
        start = stop - len(running.argval.encode())
    # Python counts columns in bytes of UTF-8.
    text = linecache.getline(code.co_filename, line).encode()
    before, within = (
        len(part.decode(errors="replace")) for part in (text[:start], text[start:stop])
    )
    return Span(code.co_filename, line, before + 1, within)
