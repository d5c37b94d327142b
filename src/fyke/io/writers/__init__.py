"""Changes as files, tables and text. Importing this package does not import Arrow."""

from fyke.io.writers.formats import (
    Changes,
    Writer,
    check_sink,
    check_writable,
    open_file,
    open_writer,
)
from fyke.io.writers.layout import output_types

__all__ = [
    "Changes",
    "Writer",
    "check_sink",
    "check_writable",
    "open_file",
    "open_writer",
    "output_types",
]
