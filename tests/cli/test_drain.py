from pathlib import Path

from fyke.cli import main
from tests.cli.command import dear, fyke, lines, records, shop_with

CHAIN = """

@rules.event()
@dataclass
class Alone:
    ref: str

@rules.rule
def alone(r: fyke.Rule, order: Order, later: Order) -> None:
    r.absent(later, later.ref == order.ref, after=order, within="5s")
    r.emit(Alone, ref=order.ref)

@rules.rule
def lost(r: fyke.Rule, alone: Alone, later: Order) -> None:
    r.absent(later, later.ref == alone.ref, after=alone, within="1h")
    r.emit("Lost", ref=alone.ref)
"""


def test_a_restart_drains_again_only_after_new_input():
    rules = shop_with(CHAIN)

    def run(*orders):
        Path("in.jsonl").write_text(lines(*orders))
        fyke("run", rules, "-i", "in.jsonl", "-o", "out.jsonl", "--drain", "--state", "state")
        return [each["@type"] for each in records(Path("out.jsonl").read_text())]

    first = run(dear(1))
    assert "Alone" in first
    assert "Lost" not in first
    assert run(dear(1)) == first
    assert "Lost" in run(dear(1), dear(60_000, "b"))


def test_a_timer_that_a_drain_cannot_reach_is_not_left_to_it(capfd):
    Path("a.drl").write_text(
        "declare A @role(event) @timestamp(ts) ts : long end\n"
        "rule alone when $a : A() not A(this != $a, this after[0s, 2d] $a) then end"
    )
    Path("in.jsonl").write_text(lines({"@type": "A", "ts": 253_402_214_400_000}))
    assert main(["run", "a.drl", "-i", "in.jsonl", "--drain"]) == 0
    assert (
        "1 timer not yet due; set during --drain, or past the year 9999" in capfd.readouterr().err
    )
