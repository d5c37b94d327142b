"""A hook for MkDocs. GitHub needs `\\|` for a bar in a table's code; MkDocs would show the `\\`."""

import re


def on_page_content(html: str, **_: object) -> str:
    return re.sub(r"<td>.*?</td>", lambda cell: cell[0].replace("\\|", "|"), html)
