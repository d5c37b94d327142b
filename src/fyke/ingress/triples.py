"""Packets of triples: the record that brings one, and the fact that it becomes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b

from fyke.ingress.rejects import Invalid, shown
from fyke.io.rdf.parsing import BadRdf, Parsed, as_text, localised, terms_in
from fyke.model.steps import Fact
from fyke.model.terms import ABSOLUTE_IRI
from fyke.model.types import STRING, Field
from fyke.model.views import PACKET

RECORD = replace(PACKET, fields=(PACKET.fields[0], Field("turtle", STRING)))
"""A packet as it is written."""
LIKE_A_PACKETS_BLANK = re.compile(r"_:p+[0-9a-f]{20}b\d+")
"""Such a term stays one with another `p`, but is then no packet's."""


def read_packet(fact: Fact, record: Mapping[str, object], place: str) -> None:
    """Turns the values of a `RECORD` into those of a packet. Raises Invalid.

    `place` is the id that the record's position would give it.
    """
    stream, turtle = fact.values
    if type(record) is Parsed:
        terms = record.terms
    elif turtle is None:
        raise Invalid("turtle: the packet has none; give its triples there, in Turtle")
    else:
        try:
            terms = terms_in(turtle.removeprefix("\ufeff").encode())
        except BadRdf as error:
            raise Invalid(f"turtle: {error}") from None
    if any(each[0] == "_" for each in terms):
        # No other packet has both its id and its time, from whichever source it comes.
        is_named = fact.id and fact.start is not None
        terms = localised(terms, blank_prefix(f"{fact.id} {fact.end}" if is_named else place))
    fact.values = stream_term(stream) if stream else None, terms


def blank_prefix(packet: str) -> str:
    """For the labels of the blank nodes of the one packet that this text stands for."""
    return f"p{blake2b(packet.encode(errors='replace'), digest_size=10).hexdigest()}b"


@lru_cache(maxsize=1_024)
def stream_term(stream: str) -> str:
    """Raises Invalid."""
    text = stream.strip()
    text = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    if not ABSOLUTE_IRI.fullmatch(text):
        raise Invalid(
            f"stream: {shown(text)} is not an IRI; write it in full, as in http://example.org/rfid"
        )
    return f"<{text}>"


class PacketRecord(Mapping[str, object]):
    """What a reject shows of a packet. It is written out only if there is one."""

    def __init__(self, fact: Fact) -> None:
        self._fact = fact

    def __getitem__(self, key: str) -> object:
        return self._fields()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields())

    def __len__(self) -> int:
        return len(self._fields())

    def _fields(self) -> dict[str, object]:
        stream, terms = self._fact.values
        own = {"stream": stream and stream[1:-1], "turtle": as_text(terms)}
        return {"@type": PACKET.name, "@id": self._fact.id, **own}
