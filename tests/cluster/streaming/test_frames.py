"""`fyke.spark.run` on streaming DataFrames, on a real Spark."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

import fyke
from fyke.cluster.streaming.keys import key_of
from fyke.cluster.streaming.letters import CHANGES
from fyke.cluster.streaming.setup import Input, setup_of
from fyke.model.errors import UsageError
from fyke.model.times import DAWN
from tests.cluster.simulated import Shipped
from tests.cluster.streaming import generated
from tests.cluster.streaming.simulated import payments
from tests.laws import cases

RULES = fyke.load(Path(__file__).with_name("cards.py"))
PAYMENT = "ts long, card string, shop string, amount double"
MESSAGE = "topic string, partition int, offset long, value binary"


def run(spark, inputs, **keywords):
    from fyke.spark import run

    return run(RULES, inputs, facts={"Trusted": spark.sql("SELECT 'c3' AS card")}, **keywords)


def to_the_end(frame, folder):
    """Resumes from the folder's checkpoint, and gives all that the file sink has."""
    writer = frame.writeStream.option("checkpointLocation", str(folder / "checkpoint"))
    query = writer.trigger(availableNow=True).start(str(folder / "out"), "parquet")
    try:
        assert query.awaitTermination(600)
    finally:
        query.stop()
    return frame.sparkSession.read.parquet(str(folder / "out")).collect()


def test_a_typed_stream_resumes_from_its_checkpoint(spark, tmp_path):
    sent = [*payments(300), {"ts": 5_000, "card": "c0", "shop": "s0", "amount": 40.0}]
    (folder := tmp_path / "in").mkdir()

    def resumed(buckets, **files):
        for name, rows in files.items():
            parquet.write_table(pa.Table.from_pylist(rows), folder / f"{name}.parquet")
        stream = spark.readStream.schema(PAYMENT).parquet(str(folder))
        return to_the_end(run(spark, {"Payment": stream}, buckets=buckets).messages, tmp_path)

    assert resumed(3, a=sent[:40], b=sent[40:151])
    with pytest.raises(Exception, match=r"other buckets \(3, and now 2\)"):
        resumed(2, c=sent[151:], d=sent[:1])
    rows = resumed(3)
    wanted = RULES.run({"Payment": sent}, facts={"Trusted": [{"card": "c3"}]})
    assert sorted(each.key for each in rows if not each.rejected) == sorted(e.id for e in wanted)
    [reject] = [json.loads(each.value) for each in rows if each.rejected]
    assert (reject["reason"], reject["position"], reject["record"]) == ("late", 302, sent[0])


def test_a_table_of_results_from_kafkas_columns(spark, tmp_path):
    values = [json.dumps(each).encode() for each in payments(60)] + [
        b'{"@op":"clock","@time":2000}'
    ]
    write_messages(tmp_path / "in", 0, [values])
    stream = spark.readStream.schema(MESSAGE).parquet(str(tmp_path / "in"))
    # So many facts that they are broadcast.
    facts = {"Trusted": [{"card": f"another card, number {n}"} for n in range(5_000)]}
    from fyke.spark import run

    rows = to_the_end(
        run(RULES, {"Payment": stream}, facts=facts, buckets=2).table("Target"), tmp_path
    )
    wanted = RULES.run({"Payment": [e | {"@id": f"t-0:{n}"} for n, e in enumerate(payments(60))]})
    columns = ["shop", "probes", "@id"]
    assert rows
    assert sorted(tuple(row[name] for name in columns) for row in rows) == sorted(
        tuple(each.values()) for each in wanted.table("Target").select(columns).to_pylist()
    )


def write_messages(folder, number, partitions, rows=slice(None)):
    found = [
        {"topic": "t", "partition": partition, "offset": offset, "value": value}
        for partition, own in enumerate(partitions)
        for offset, value in list(enumerate(own))[rows]
    ]
    types = pa.string(), pa.int32(), pa.int64(), pa.binary()
    schema = pa.schema(zip(("topic", "partition", "offset", "value"), types, strict=True))
    folder.mkdir(exist_ok=True)
    parquet.write_table(pa.Table.from_pylist(found, schema), folder / f"{number}.parquet")


@pytest.mark.parametrize(("case", "buckets"), [("rule_set_case", 5), ("pattern_case", 2)])
def test_a_generated_rule_set(spark, tmp_path, case, buckets):
    from fyke.cluster.streaming.query import letters_of

    for number in range(100):
        drawn = getattr(cases, case)(number)
        own, partitions = generated.deployed(drawn, buckets), [generated.messages_of(drawn)]
        if any(each.kind == "keyed" for each in own.layout.teams) and drawn.expected[-1].pending:
            wanted, _ = generated.on_one_machine(own, partitions, tmp_path)
            if len(wanted) > 10:
                break
    setup = setup_of(Shipped(own), [Input(None, True, True)], (), None, as_lines=True)
    for number, rows in enumerate((slice(9), slice(9, None))):
        write_messages(tmp_path / "in", number, partitions, rows)
        stream = spark.readStream.schema(MESSAGE).parquet(str(tmp_path / "in"))
        letters = to_the_end(letters_of(setup, [stream], {"end": DAWN}), tmp_path)
    lines = [line for each in letters if each.hop == CHANGES for line in each.body.splitlines()]
    assert len(wanted) > 10
    assert generated.unordered(map(json.loads, lines)) == generated.unordered(wanted)


def test_groups_are_dealt_to_partitions_in_turn(spark):
    groups = [0, 1, 2, 15, 4_095, 1 << 20]
    hashes = ", ".join(f"hash(int({key_of(each)}))" for each in groups)
    assert list(spark.sql(f"SELECT {hashes}").first()) == groups


def test_misuse_is_refused_before_the_query_starts(spark, tmp_path):
    stream = spark.readStream.schema(PAYMENT).parquet(str(tmp_path))
    with pytest.raises(UsageError, match=r"no column fills Payment\.shop"):
        run(spark, {"Payment": stream.drop("shop")})
    with pytest.raises(UsageError, match="does not say what type"):
        run(spark, stream)
    with pytest.raises(UsageError, match="is not a stream"):
        run(spark, {"Payment": stream, "Trusted": [{"card": "a"}]})
    with pytest.raises(UsageError, match="no end"):
        run(spark, {"Payment": stream}, drain=True)
    with pytest.raises(UsageError, match="no stats"):
        run(spark, {"Payment": stream}).stats()
