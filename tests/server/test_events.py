"""POST /events: every format gives the same results, and a bad body harms only its sender."""

import gzip
import json
import struct

import polars as pl
import pyarrow as pa
import pytest

from tests.server.conftest import Server, payment


@pytest.fixture(scope="module")
def server(folder):
    with Server(["fraud.drl", "--max-delay", "0s", "--max-body", "256K"], folder) as running:
        yield running


def fields(record):
    return {name: value for name, value in record.items() if name != "@type"}


def lines(records):
    return "".join(f"{json.dumps(each)}\n" for each in records)


def element(record):
    return f"<Payment>{''.join(f'<{k}>{v}</{k}>' for k, v in fields(record).items())}</Payment>"


def cloud(record):
    own = {"id": f"ce{record['ts']}", "type": "com.example.payment", "data": fields(record)}
    return {"specversion": "1.0", "source": "/till", **own}


def arrow(records, writer=pa.ipc.new_stream, **options):
    table, sink = (
        (pa.table if isinstance(records, dict) else pa.Table.from_pylist)(records),
        pa.BufferOutputStream(),
    )
    with writer(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as stream:
        stream.write_table(table)
    return sink.getvalue().to_pybytes()


def from_polars(records):
    """Its files have their dictionaries last, and are no stream inside."""
    frame = pl.DataFrame(records).with_columns(pl.col("@type").cast(pl.Categorical))
    return frame.write_ipc(None, compression="lz4").getvalue()


_ONE = pa.array(["x" * 10_000], pa.string_view()).buffers()
VIEWS = pa.Array.from_buffers(
    pa.string_view(), 1_000, [None, pa.py_buffer(_ONE[1].to_pybytes()[:16] * 1_000), _ONE[2]]
)
FORMATS = {
    "polars": ("application/vnd.apache.arrow.file", from_polars),
    "array": ("application/json", json.dumps),
    "indented": ("application/json", lambda own: json.dumps(own, indent=2)),
    "lines": ("application/x-ndjson", lines),
    "lines from curl": ("application/x-www-form-urlencoded", lines),
    "gzip": ("application/x-ndjson", lambda own: gzip.compress(lines(own).encode())),
    "xml": ("application/xml", lambda own: f"<all>{''.join(map(element, own))}</all>"),
    "cloud": ("application/cloudevents-batch+json", lambda own: json.dumps([*map(cloud, own)])),
    "arrow": ("application/vnd.apache.arrow.stream", arrow),
    "packed arrow": ("application/octet-stream", lambda own: arrow(own, compression="zstd")),
    "arrow file": ("application/vnd.apache.arrow.file", lambda own: arrow(own, pa.ipc.new_file)),
    "csv": (
        "text/csv",
        lambda own: "\n".join(",".join(map(str, e)) for e in [own[0], *(e.values() for e in own)]),
    ),
}


@pytest.mark.parametrize("size", [2, 600])
@pytest.mark.parametrize("name", FORMATS)
def test_a_format_gives_the_result_and_names_the_bad_record(server, name, size):
    (media, spell), card = FORMATS[name], f"{name} {size}"
    records = [payment(card, 1.5), *(payment("other", 9.0) for _ in range(size - 2))]
    records += [payment(card, 700.0), payment("late", 1.0, ts=5)]
    reply = server.http.post("/events", content=spell(records), headers={"Content-Type": media})
    found = reply.json()
    assert (found["accepted"], found["rejected"]) == (size, 1), found
    assert [each["reason"] for each in found["rejects"]] == ["late"]
    [result] = server.lines(contains=f'"{card}"')
    assert (result["@rule"], result["amount"]) == ("probe", 700)


@pytest.mark.parametrize(
    ("media", "spell"),
    [
        ("application/json", json.dumps),
        ("application/json", lambda one: json.dumps(one, indent=2)),
        ("text/xml", element),
        ("application/cloudevents+json", lambda one: json.dumps(cloud(one))),
    ],
)
def test_one_record_alone(server, media, spell):
    record = payment("alone", 2000)
    record["card"] = card = f"alone {record['ts']}"
    reply = server.http.post("/events", content=spell(record), headers={"Content-Type": media})
    assert reply.json()["accepted"] == 1
    assert [each["card"] for each in server.lines(contains=card)] == [card]


def test_a_cloud_event_in_headers_keeps_its_id(server):
    headers = {"ce-specversion": "1.0", "ce-type": "Payment", "ce-id": "a%20b", "ce-source": "/"}
    server.http.post("/events", json=fields(payment("binary", 2000)), headers=headers)
    assert [each["@causes"] for each in server.lines(contains="binary")] == [["a b"]]


def test_the_type_may_be_in_the_address(server):
    assert server.post(fields(payment("typed", 2000)), type="Payment")["accepted"] == 1
    assert len(server.lines(contains="typed")) == 1
    wrong = server.http.post("/events?type=Paymnet", json={})
    assert (wrong.status_code, "did you mean 'Payment'" in wrong.text) == (400, True)


def test_a_table_that_is_wrong_further_down_says_how_much_was_taken(server):
    kinds = pa.array(["Trusted"] * 65_536 + ["Payment"]).dictionary_encode()
    body = arrow({"type": kinds.cast(pa.dictionary(pa.int8(), pa.string()))})
    reply = server.http.post("/events", content=body)
    assert (reply.status_code, "no column fills Payment.ts" in reply.text) == (400, True)
    assert "65,536 records before that place were taken" in reply.text


def test_arrow_whose_offsets_lead_outside_it_is_refused(server):
    body = arrow([{"@type": "Trusted", "card": each} for each in ("abc", "defgh")])
    damaged = body.replace(struct.pack("<3i", 0, 3, 8), struct.pack("<3i", 0, 1 << 30, 8))
    assert [server.http.post("/events", content=e).status_code for e in (body, damaged)] == [
        200,
        400,
    ]


def test_a_table_with_no_type_gets_advice_for_http(server):
    reply = server.http.post("/events", content="ts,card\n1,c\n")
    assert (reply.status_code, "as in /events?type=" in reply.text) == (400, True)


def test_rejects_have_their_lines_and_are_kept(server):
    good, bad = json.dumps(payment("c", 5)), json.dumps(payment("c", "plenty"))
    found = server.http.post("/events", content=f'{good}\n{{"torn\n{bad}\n').json()
    assert (found["accepted"], [each["position"] for each in found["rejects"]]) == (1, [2, 3])
    assert server.lines("/rejects", reason="invalid", contains="plenty") == found["rejects"][1:]


def test_the_reply_lists_a_hundred_rejects_and_counts_all(server):
    found = server.post(*(payment("c", "lots") for _ in range(150)))
    assert (found["accepted"], found["rejected"], len(found["rejects"])) == (0, 150, 100)
    assert len(server.lines("/rejects", contains="lots")) == 150


def test_text_that_utf_8_cannot_hold_is_echoed_as_an_escape(server):
    found = server.post(payment("c", "\ud800<script>"))
    assert "<script>" in found["rejects"][0]["record"]["amount"]


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (413, b" " * 300_000),
        (413, gzip.compress(b" " * 5_000_000)),
        (413, arrow([{"card": "x" * 100}] * 10_000, compression="zstd")),
        (400, gzip.compress(b"{}")[:-6]),
        (400, arrow([{"card": "x"}])[:-20]),
        (413, arrow({"card": pa.DictionaryArray.from_arrays([0] * 1_000, ["x" * 10_000])})),
        (413, arrow([{"card": "x" * 100}] * 10_000, pa.ipc.new_file, compression="zstd")),
        (413, arrow({"card": VIEWS})),
        (400, arrow([{"@type": "Trusted", "card": "x"}]).replace(b"card", b"c\xffrd")),
        (415, b"PAR1...."),
    ],
)
def test_a_body_is_refused_whole(server, status, body):
    reply = server.http.post("/events", content=body)
    assert (reply.status_code, list(reply.json())) == (status, ["detail"])
    assert server.post(payment("c", 5))["accepted"] == 1


def test_a_body_of_no_stated_length_is_limited_too(server):
    assert server.http.post("/events", content=iter([b" " * 65_536] * 5)).status_code == 413


def test_xml_reads_no_file(server, folder):
    (secret := folder / "secret.txt").write_text("hunter2")
    entity = f'<!DOCTYPE all [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    reply = server.http.post(
        "/events", content=f"{entity}<all>{element(payment('&x;', 2000))}</all>"
    )
    assert reply.status_code < 500
    assert "hunter2" not in f"{reply.text}{server.lines()}{server.lines('/rejects')}"


def test_etalis_terms_on_the_same_line_of_two_posts_are_two_events(serve, tmp_path):
    (tmp_path / "rules.event").write_text("b(X) <- a(X).")
    server = serve("rules.event", "--max-delay", "0s")
    for value in (1, 2):
        assert server.http.post("/events", content=f"event(a({value}), [5, 5]).").status_code == 200
    assert [each["arg1"] for each in server.lines()] == [1, 2]
