"""The kinds of argument. Each that reads one says how to write what it cannot read."""

import argparse
import math
from datetime import datetime

from fyke.model.times import EARLIEST, LATEST, parse_duration, to_micros
from fyke.session.loading import NETWORK_FILE, RULE_FILES
from fyke.session.options import parse_size


def is_network(word: str) -> bool:
    return word.lower().endswith(NETWORK_FILE)


def names_rules(word: str) -> bool:
    """Whether it is the name of a rule file or of a network file."""
    return word.lower().endswith((*RULE_FILES, NETWORK_FILE))


def sink(text: str) -> str:
    """Other tools take a format after `-o`. Here that would make a file of JSON Lines."""
    if text in ("json", "jsonl", "csv", "xml", "parquet"):
        raise argparse.ArgumentTypeError(
            f"{text!r} is a format, and this takes a place; name a file, as in -o results.{text}"
        )
    return text


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def size(text: str) -> int:
    try:
        return parse_size(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def speed(text: str) -> float:
    try:
        speed = float(text.removesuffix("x"))
    except ValueError:
        speed = 0
    if not 0 < speed < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a speed; write a number above 0")
    return speed


def instant(text: str) -> int:
    try:
        instant = to_micros(datetime.fromisoformat(text))
    except ValueError:
        instant = None
    if instant is None or not EARLIEST <= instant <= LATEST:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time; write 2026-03-01T10:00:00Z")
    return instant


def duration(text: str) -> str:
    try:
        parse_duration(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a duration; write a number with a unit, such as 0s, 90s or 1h30m"
        ) from None
    return text
