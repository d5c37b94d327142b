"""`python -m benchmarks.chart` draws the rows of docs/benchmarks.md that have a peer."""

import re
from pathlib import Path
from typing import NamedTuple

from benchmarks.goals import goal_of

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
CHART = PAGE.with_suffix(".svg")
PEERS = ("Drools", "Flink", "CLIPS", "Jena", "Spark SQL", "DuckDB", "Arrow")
AHEAD, BEHIND = "#1c7ed6", "#e8590c"


class Bar(NamedTuple):
    row: str
    peer: str
    ratio: str


def bars() -> list[Bar]:
    """Those of one peer stand together."""
    table = PAGE.read_text().partition("## Figures")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| `(.+?)`.*?\|.*?\| (.*?) \| \**([\d.]+)\** \|", table, re.MULTILINE)
    return [
        Bar(row, peer, ratio)
        for peer in PEERS
        for row, against, ratio in cells
        if against.startswith(peer)
    ]


def draw(shown: list[Bar]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((8, 1 + 0.26 * len(shown)), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlim=(0.03, 200), ylim=(len(shown) - 0.4, -0.6))
    for place, (row, _, text) in enumerate(shown):
        ratio = float(text)
        axes.barh(place, ratio - 1, 0.6, left=1, color=AHEAD if ratio >= 1 else BEHIND)
        axes.text(1.01, place, text, transform=axes.get_yaxis_transform(), va="center")
        if goal := goal_of(row):
            axes.plot(goal.ratio, place, "k|", markersize=13, markeredgewidth=2)
    axes.set_yticks(range(len(shown)), [f"{each.row}, over {each.peer}" for each in shown])
    axes.set_xticks([0.1, 1, 10, 100], ["0.1", "1", "10", "100"])
    axes.set_xlabel("fyke's speed over the peer's; a stroke marks the goal")
    axes.axvline(1, color="black", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fyke"}):
        figure.savefig(CHART, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))


if __name__ == "__main__":
    draw(bars())
