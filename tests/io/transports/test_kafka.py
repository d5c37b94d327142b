import json
from contextlib import closing
from urllib.parse import quote

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions

from benchmarks.servers import HOST, PASSWORD, USER, free_port
from fyke.io.sinks.messages import message_sink
from fyke.io.transports import kafka_clients, kafka_source, open_receiver, open_sender
from fyke.model.errors import RunError, UsageError
from tests.io.transports.receiving import numbered, received, until_idle


def receiver_of(url, positions=None):
    return closing(open_receiver(url, None, positions or {}))


def test_each_partition_carries_on_from_its_position(kafka):
    topic = kafka.topic(2)
    kafka.send(topic, numbered(0, 5), 0)
    kafka.send(topic, [*numbered(5, 7), None], 1)
    with receiver_of(kafka.url(topic), {f"{topic}-0": 2}) as receiver:
        first, second = receiver.partitions()
        assert received(receiver, second, 3, limit=2) == list(enumerate([*numbered(5, 7), b""]))
        assert received(receiver, first, 2) == list(enumerate(numbered(3, 5), 3))
        assert until_idle(receiver, first) == []


def test_a_partition_that_is_not_asked_for_is_paused_and_loses_nothing(kafka, monkeypatch):
    monkeypatch.setattr(kafka_source, "_MOST_WAITING", 100)
    topic = kafka.topic(2)
    kafka.send(topic, numbered(0, 2_000), 0)
    with receiver_of(kafka.url(topic)) as receiver:
        busy, quiet = receiver.partitions()
        until_idle(receiver, quiet)
        for _ in range(10):
            receiver.receive(quiet, 100, 0.05)
        assert len(receiver._partitions[busy].waiting) <= 150
        assert until_idle(receiver, busy) == numbered(0, 2_000)


def test_a_reject_that_is_too_large_for_a_message_is_sent_with_the_start_of_its_record(kafka):
    topic, place = kafka.topic(), {"reason": "invalid", "source": "in", "position": 7}
    with closing(message_sink(kafka.url(topic), True, None)) as sink:
        sink.write_rejects([{**place, "message": "no ts", "record": {"card": "é" * 2_000_000}}])
        sink.complete()
    with receiver_of(kafka.url(topic)) as receiver:
        [(_, message)] = received(receiver, f"{topic}-0", 1)
    found = json.loads(message)
    assert found.pop("record").startswith('{"card": "')
    assert found == {**place, "message": "no ts (the record is cut short)"}


def test_start_and_until_bound_what_is_read(kafka):
    topic = kafka.topic()
    kafka.send(topic, numbered(0, 3))
    with receiver_of(f"{kafka.url(topic)}?start=latest") as receiver:
        kafka.send(topic, numbered(3, 4))
        assert received(receiver, f"{topic}-0", 1) == [(3, b'{"n": 3}')]
    with receiver_of(f"{kafka.url(topic)}?until=end") as receiver:
        assert until_idle(receiver, f"{topic}-0") == numbered(0, 4)
        assert receiver.receive(f"{topic}-0", 1, 0).ended


def test_a_group_carries_on_from_what_was_acknowledged(kafka):
    url = f"{kafka.url(topic := kafka.topic())}?group={topic}"
    kafka.send(topic, numbered(0, 4))
    with receiver_of(url) as receiver:
        until_idle(receiver, f"{topic}-0")
        receiver.acknowledge({f"{topic}-0": 1})
    with receiver_of(url) as receiver:
        assert until_idle(receiver, f"{topic}-0") == numbered(2, 4)


def test_a_new_partition_is_read_from_its_start(kafka, monkeypatch):
    monkeypatch.setattr(kafka_source, "_LOOK_AGAIN", 0)
    topic, admin = kafka.topic(), AdminClient({"bootstrap.servers": kafka.address})
    with receiver_of(f"{kafka.url(topic)}?start=latest") as receiver:
        admin.create_partitions([NewPartitions(topic, 2)])[topic].result(60)
        kafka.send(topic, numbered(0, 2), 1)
        assert until_idle(receiver, receiver.partitions()[1]) == numbered(0, 2)


def test_messages_that_were_deleted_unread_stop_the_run(kafka):
    topic, admin = kafka.topic(), AdminClient({"bootstrap.servers": kafka.address})
    kafka.send(topic, numbered(0, 5))
    [deleted] = admin.delete_records([TopicPartition(topic, 0, 4)]).values()
    deleted.result(60)
    with (
        receiver_of(kafka.url(topic), {f"{topic}-0": 1}) as receiver,
        pytest.raises(RunError, match="deleted unread"),
    ):
        until_idle(receiver, f"{topic}-0")


def test_sasl_and_tls_come_from_the_url_and_a_file(kafka, tmp_path):
    topic, file = kafka.topic(), tmp_path / "client.properties"
    file.write_text(f"# ours\nsecurity.protocol = SASL_SSL\nssl.ca.location={kafka.cert}\n")
    rest = f"{kafka.secure}/{topic}?config={file}&sasl.mechanism=PLAIN"
    with closing(open_sender(f"kafka://{USER}:{quote(PASSWORD)}@{rest}", None)) as sender:
        sender.send(numbered(0, 2))
        sender.flush()
    with receiver_of(f"kafka://{rest}&sasl.username={USER}&sasl.password={PASSWORD}") as receiver:
        assert until_idle(receiver, f"{topic}-0") == numbered(0, 2)
    with pytest.raises(RunError, match="uthentication") as refusal:
        open_receiver(f"kafka://{USER}:mistaken@{rest}", None, {})
    assert "mistaken" not in str(refusal.value)


def test_a_transaction_of_one_number_is_made_once(kafka):
    url = kafka.url(topic := kafka.topic())
    for _ in range(2):
        with closing(open_sender(url, topic)) as sender:
            sender.deliver(1, numbered(0, 2))
    with closing(open_sender(url, topic)) as sender:
        sender.deliver(2, numbered(2, 3))
    with closing(open_sender(url, topic)) as sender, pytest.raises(RunError, match="newer than"):
        sender.deliver(1, numbered(0, 2))
    assert kafka.committed(topic) == numbered(0, 3)


@pytest.mark.parametrize("durable", [False, True])
def test_a_message_that_is_too_large_is_an_error(kafka, durable):
    url, messages = kafka.url(topic := kafka.topic()), [b"x" * 2_000_000]
    sender = open_sender(url, topic if durable else None)
    with closing(sender), pytest.raises(RunError, match="too large"):
        sender.deliver(1, messages) if durable else sender.send(messages)


def test_a_broker_that_is_away_is_not_idle_and_loses_nothing(kafka):
    url = kafka.url(topic := kafka.topic())
    with receiver_of(url) as receiver, closing(open_sender(url, None)) as sender:
        until_idle(receiver, f"{topic}-0")
        kafka.stop()
        try:
            until_idle(receiver, f"{topic}-0", idle=False)
            sender.send(numbered(0, 3))
        finally:
            kafka.start()
        sender.flush()
        assert received(receiver, f"{topic}-0", 3) == list(enumerate(numbered(0, 3)))
        assert until_idle(receiver, f"{topic}-0") == []


@pytest.mark.parametrize(
    ("rest", "error", "message"),
    [
        ("", UsageError, "HOST:PORT/TOPIC"),
        ("t?strat=latest", UsageError, "did you mean 'start'"),
        ("t?start=now", UsageError, "earliest or latest"),
        ("t?no.such=1", UsageError, "no.such"),
        ("t?config=missing", UsageError, "cannot read the Kafka settings"),
        ("unknown", RunError, "Unknown topic"),
    ],
)
def test_a_wrong_url_names_the_fix(kafka, rest, error, message):
    with pytest.raises(error, match=message):
        open_receiver(kafka.url(rest), None, {})


def test_a_broker_that_is_not_there_at_the_start_is_an_error(monkeypatch):
    monkeypatch.setattr(kafka_clients, "PATIENCE", 1)
    with pytest.raises(RunError, match=r"cannot reach kafka://.*refused"):
        open_receiver(f"kafka://{HOST}:{free_port()}/t", None, {})
