"""A fact from input keeps its id for redelivery and retraction, whatever productions do to it."""

import pytest

import fyke

TEXT = """
declare Job state : String end
declare Seen state : String end
rule drop when $j : Job(state == "drop") then delete($j); end
rule move when $j : Job(state == "move") then modify($j) { setState("moved") } end
rule seen salience -1 when Job($s : state) then insertLogical(new Seen($s)); end
"""


@pytest.mark.parametrize("runtime", ["rete", "batch"])
@pytest.mark.parametrize(("state", "seen"), [("stay", "stay"), ("move", "moved"), ("drop", None)])
def test_redelivery_and_retraction(tmp_path, runtime, state, seen):
    (path := tmp_path / "rules.drl").write_text(TEXT)
    with fyke.load(path).session(runtime=runtime) as session:
        for _ in range(2):
            session.insert("Job", {"@id": "j", "state": state})
        session.retract("j")
        session.insert("Job", {"@id": "j", "state": "again"})
        results = session.poll()
        changes = [(each.op, each.data["state"]) for each in results if each.type == "Seen"]
        assert changes == [*([("+", seen), ("-", seen)] if seen else []), ("+", "again")]
        assert [each.reason for each in results.rejects] == ([] if seen else ["unknown_id"])
        assert session.stats().redelivered == (1 if seen else 0)
