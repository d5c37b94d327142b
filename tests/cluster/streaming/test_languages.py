"""Rule files in every language, sent to the executors and run on a stream, against one machine."""

import json
import pickle
from pathlib import Path

import fyke
from fyke.cluster.streaming.setup import Input, setup_of, streaming_job
from fyke.ingress import Source
from fyke.model.times import DAWN
from fyke.session.options import options_of
from tests.cluster.streaming.generated import unordered
from tests.cluster.streaming.simulated import Query
from tests.cluster.test_on_spark import lines_of

EXAMPLES = Path(__file__).parents[3] / "examples"
FIRE = [
    {"@type": "temperature", "@time": 10, "arg1": "t1", "arg2": 64},
    {"@type": "smoke", "@time": 30, "arg1": "d1"},
    {"@type": "smoke", "@time": 40, "arg1": "d2"},
    {"@type": "answered", "@time": 70, "arg1": "kitchen"},
    {"@type": "temperature", "@time": 80, "arg1": "t2", "arg2": 71},
    {"@op": "clock", "@time": 500},
]
TALLY = """
declare Ping @role(event) @timestamp(ts) ts: long end
declare Tally n: int end
declare Third ts: long end
rule start when not Tally() then insert(new Tally(0)); end
rule count no-loop when $p: Ping() $t: Tally() then
    modify($t) { setN($t.getN() + 1) }
    delete($p);
    if ($t.getN() % 3 == 0) insert(new Third($p.getTs()));
end
"""


def streamed(folder, files, records, facts=()):
    """The types of the results, which must be those of one machine."""
    rules, messages = fyke.load(*files), [json.dumps(each).encode() for each in records]
    (topic := folder / "t-0").write_bytes(b"\n".join(messages))
    wanted = rules.run(topic, facts=list(facts), max_delay="0s", runtime="rete")
    sources = list(map(Source, facts))
    job = streaming_job(rules, options_of({"max_delay": "0s"}), 3, sources)
    setup = setup_of(job, [Input(None, True, True)], sources, None, as_lines=True)
    query = Query(pickle.loads(pickle.dumps(setup)), faults=0.5)
    query.offsets[0] = 1  # As the lines of a file are counted.
    for each in messages:
        query.send({0: [each]})
    query.send(end=DAWN)
    assert unordered(query.changes) == unordered(map(json.loads, lines_of(wanted)))
    assert query.rejects == list(wanted.rejects) == []
    return {each["@type"] for each in query.changes}


def test_etalis(tmp_path):
    found = streamed(tmp_path, [EXAMPLES / "fire" / "rules.event"], FIRE)
    assert found >= {"fire", "page", "call_brigade"}


def test_sparql_with_reasoning_beside_python(tmp_path):
    folder = EXAMPLES / "building"
    files = [folder / name for name in ("endangered.rq", "danger.rules", "rescue.py")]
    records = list(map(json.loads, (folder / "night.jsonl").read_text().splitlines()))
    assert streamed(tmp_path, files, records, [folder / "building.ttl"]) > {"endangered"}


def test_drl_that_changes_its_objects(tmp_path):
    (path := tmp_path / "tally.drl").write_text(TALLY)
    assert "Third" in streamed(tmp_path, [path], [{"@type": "Ping", "ts": n} for n in range(7)])
