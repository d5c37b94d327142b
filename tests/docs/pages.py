"""The manual's pages, and the snippets on them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    path.stem: path
    for path in (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md")))
}

_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
_SAVED = re.compile(r"(\bas|\bend\s+of)\s+`([\w.]+\.\w+)`:\s*\Z")


@dataclass(frozen=True)
class Snippet:
    where: str
    language: str
    text: str
    file: str | None
    """Where the reader is told to save it, by "as `NAME`:" or "to the end of `NAME`:"."""
    is_appended: bool

    @property
    def is_transcript(self):
        return self.text.startswith("$ ")

    def commands(self):
        """Each command, and in a transcript what it is shown to print."""
        text = re.sub(r"\\\n\s*", "", self.text)
        if self.is_transcript:
            parts = re.split(r"^\$ ", text, flags=re.M)[1:]
            return [tuple(part.split("\n", 1)) for part in parts]
        lines = re.findall(r"(?:'[^']*'|[^'\n])+", re.sub(r" +# .*", "", text))
        return [(line, None) for line in lines]


def snippets(page):
    text = PAGES[page].read_text()
    for found in _FENCE.finditer(text):
        above = text[: found.start()]
        saved = _SAVED.search(above[-200:])
        yield Snippet(
            where=f"{PAGES[page].name}:{len(above.splitlines()) + 1}",
            language=found[2],
            text=re.sub(f"^{found[1]}", "", found[3], flags=re.M),
            file=saved and saved[2],
            is_appended=bool(saved) and saved[1] != "as",
        )
