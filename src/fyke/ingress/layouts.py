"""The ways that times are written, as regular expressions that both `re` and RE2 read alike.

Their groups: `y` year, `m` month, `name` the month in letters, `d` day, `a` and `b` day and month
in an unknown order, `H`, `M`, `S`, `f` fraction, `p` AM or PM, `z` offset.
"""

import re
from functools import cache

_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: at for at, name in enumerate(_NAMES.split(), 1) for size in (3, 4, 9)}

_WORD = "[A-Za-z]{3,9}"
_NAME = f"(?P<name>{_WORD})"
_WEEKDAY = f"(?:{_WORD},? +)?"
_HALF = "(?P<p>[AaPp][Mm])"
_OFFSET = r"(?P<z>Z|z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"
_SECONDS = r"(?::(?P<S>\d\d)(?:[.,](?P<f>\d+))?)?"
_CLOCK = rf"(?P<H>\d\d?):(?P<M>\d\d){_SECONDS}(?: ?{_HALF})?(?: ?{_OFFSET})?"
_TIME = f"(?:(?:[Tt:_]|,? +){_CLOCK})?"

UNORDERED = re.compile(rf"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<y>\d{{4}}|\d\d){_TIME}", re.ASCII)
_COMMON = (
    rf"(?P<y>\d{{4}})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?){_TIME}",
    UNORDERED.pattern,
    rf"{_WEEKDAY}{_NAME} +(?P<d>\d\d?) +{_CLOCK}(?: (?P<y>\d{{4}}))?",
    rf"{_WEEKDAY}(?P<d>\d\d?)[-/ ]{_NAME}[-/ ](?P<y>\d{{4}}|\d\d){_TIME}",
    rf"{_WEEKDAY}{_NAME} +(?P<d>\d\d?),? (?P<y>\d{{4}}){_TIME}",
    r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)T(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)"
    rf"(?:\.(?P<f>\d+))?{_OFFSET}?",
)
_DIRECTIVES = {
    "%Y": r"(?P<y>\d{4})",
    "%y": r"(?P<y>\d\d)",
    "%m": r"(?P<m>\d\d?)",
    "%d": r" ?(?P<d>\d\d?)",
    "%e": r" ?(?P<d>\d\d?)",
    "%H": r"(?P<H>\d\d?)",
    "%I": r"(?P<H>\d\d?)",
    "%M": r"(?P<M>\d\d?)",
    "%S": r"(?P<S>\d\d?)",
    "%f": r"(?P<f>\d{1,9})",
    "%p": _HALF,
    "%z": _OFFSET,
    "%b": _NAME,
    "%B": _NAME,
    "%a": _WORD,
    "%A": _WORD,
    "%%": "%",
}


@cache
def layouts(format: str | None) -> tuple[re.Pattern[str], ...]:
    """What to try, in order: the declared format, and then the common ones."""
    common = tuple(re.compile(each, re.ASCII) for each in _COMMON)
    own = None if format is None else layout_of(format)
    return common if own is None else (own, *common)


@cache
def layout_of(format: str) -> re.Pattern[str] | None:
    """None for a `strptime` format with a rare directive, which only `strptime` can read."""
    parts = []
    for token in re.findall(
        r"%.?| +|.", format.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S")
    ):
        if token[0] == "%" and token not in _DIRECTIVES:
            return None
        parts.append(" +" if token[0] == " " else _DIRECTIVES.get(token) or re.escape(token))
    try:
        return re.compile("".join(parts), re.ASCII)
    except re.error:  # It has one part twice.
        return None


def parts_of(text: str, format: str | None) -> dict[str, str] | None:
    """The groups that are not empty, from the first layout that fits."""
    for layout in layouts(format):
        if found := layout.fullmatch(text):
            return {name: part for name, part in found.groupdict().items() if part}
    return None


def month_of(parts: dict[str, str]) -> int:
    """0 for a name that is no month's."""
    return MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts.get("m", 1))


def year_of(text: str) -> int:
    """One of two digits is from 1969 to 2068, as in POSIX."""
    return int(text) + (0 if len(text) == 4 else 1900 if int(text) >= 69 else 2000)


def offset_of(text: str) -> int | None:
    """In minutes; None if there is no such offset."""
    if text[0] not in "+-":
        return 0
    hours, minutes = int(text[1:3]), int(text[3:].lstrip(":") or 0)
    return None if hours > 23 or minutes > 59 else int(f"{text[0]}1") * (60 * hours + minutes)
