"""Results as HTML, for a notebook. Whatever comes from the data is escaped, and cut short."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

from fyke.io.writers.terminal import printable
from fyke.model.prose import counted
from fyke.model.rejects import Reject, as_mapping

if TYPE_CHECKING:
    import pyarrow

_MOST_TYPES, _MOST_ROWS, _WIDEST = 10, 10, 120


def html_of(
    names: Sequence[str], tables: "Iterable[pyarrow.Table]", rejects: Sequence[Reject]
) -> str:
    """`tables` has the net output of each of the `names`. Only the first few are asked for."""
    parts = [_of_results(*each) for each in zip(names[:_MOST_TYPES], tables, strict=False)]
    if rest := names[_MOST_TYPES:]:
        parts.append(f"<p>and {counted(len(rest), 'other type')}</p>")
    if rejects:
        title, rows = counted(len(rejects), "reject"), [*map(as_mapping, rejects[:_MOST_ROWS])]
        parts.append(_table(title, rows[0], (each.values() for each in rows), len(rejects)))
    return "\n".join(parts if names else ["<p>no results</p>", *parts])


def _of_results(name: str, table: "pyarrow.Table") -> str:
    rows = (each.values() for each in table.slice(0, _MOST_ROWS).to_pylist())
    return _table(f"{name}: {counted(len(table), 'result')}", table.column_names, rows, len(table))


def _table(title: str, heading: Iterable[str], rows: Iterable[Iterable[object]], size: int) -> str:
    shown = f", of which the first {_MOST_ROWS}" if size > _MOST_ROWS else ""
    head = "".join(_cells("th", heading))
    body = "".join(f"<tr>{''.join(_cells('td', row))}</tr>" for row in rows)
    return (
        f"<p><b>{_text(title)}</b>{shown}</p>"
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def _cells(tag: str, values: Iterable[object]) -> Iterator[str]:
    return (f"<{tag}>{'' if each is None else _text(each)}</{tag}>" for each in values)


def _text(value: object) -> str:
    """A notebook would take what is between two dollar signs for a formula."""
    text = printable(str(value))
    short = text if len(text) <= _WIDEST else f"{text[: _WIDEST - 3]}..."
    return escape(short).replace("$", "<span>$</span>")
