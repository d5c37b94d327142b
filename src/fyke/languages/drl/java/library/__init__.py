"""The part of Java's class library that rules can use: a shelf of functions for each class."""

from fyke.languages.drl.java.library import (
    calendars,
    collections,
    dates,
    decimals,
    maps,
    numbers,
    session,
    strings,
    system,
)
from fyke.languages.drl.java.library.shelves import SHELVES, Method, Shelf, shelf_of

__all__ = [
    "SHELVES",
    "Method",
    "Shelf",
    "calendars",
    "collections",
    "dates",
    "decimals",
    "maps",
    "numbers",
    "session",
    "shelf_of",
    "strings",
    "system",
]
