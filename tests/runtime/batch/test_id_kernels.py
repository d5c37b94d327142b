"""The kernels that spell, encode and hash ids, at the lengths where they change course."""

from hashlib import blake2b
from random import Random

import numpy as np
import pytest

from fyke.runtime.batch.encoding import Packed, Part, grid_of, joined
from fyke.runtime.batch.kernels.blake2b import hex_digests
from fyke.runtime.batch.kernels.causes import SLACK, numbered


def packed(strings):
    return Packed(np.cumsum([0, *map(len, strings)]), np.frombuffer(b"".join(strings), np.uint8))


def digests(parts, size):
    hex_digests(grid_of(parts, size), digits := np.empty(32 * size, np.uint8))
    return digits.tobytes().decode()


def expected(messages):
    return "".join(blake2b(each, digest_size=16).hexdigest() for each in messages)


def test_messages_of_mixed_lengths_have_the_digests_of_hashlib():
    rng = Random(0)
    messages = [rng.randbytes(size) for size in [*rng.sample(range(390), 390), 100_000, 0]]
    assert digests([Part(packed(messages))], len(messages)) == expected(messages)


def test_messages_of_one_block_each_have_the_digests_of_hashlib():
    rng = Random(0)
    messages = [rng.randbytes(size) for size in [*range(129), *range(100, 0, -3)]]
    assert digests([Part(packed(messages))], len(messages)) == expected(messages)


@pytest.mark.parametrize("size", [0, 1, 7, 128, 129, 300])
def test_parts_of_every_kind_are_joined_and_hashed_alike(size):
    rng = Random(size)
    texts = [rng.randbytes(rng.randrange(40)) for _ in range(size)]
    valid = np.array([rng.random() < 0.7 for _ in range(size)], np.bool_)
    words = np.arange(2 * size)[::2]
    parts = [
        Part(b"abc"),
        Part(packed(texts), ord("s"), valid, sized=True),
        Part(words, valid=valid),
        Part(packed(texts), ord("l"), counts=np.arange(size)),
        Part(words, ord("i")),
        Part(packed(texts), ord("y"), sized=True),
        Part(b"sixteen of them."),
        Part(packed(texts)),
    ]
    messages = []
    for row, text in enumerate(texts):
        word = (2 * row).to_bytes(8, "little")
        first = b"s" + len(text).to_bytes(4, "little") + text + word if valid[row] else b"n"
        second = b"l" + row.to_bytes(4, "little") + text + b"i" + word
        third = b"y" + len(text).to_bytes(4, "little") + text + b"sixteen of them." + text
        messages.append(b"abc" + first + second + third)
    for made, wanted in zip(joined(parts, size), packed(messages), strict=True):
        assert made.tolist() == wanted.tolist()
    assert digests(parts, size) == expected(messages)


def test_a_part_with_too_few_rows_is_refused_before_a_kernel_reads_it():
    with pytest.raises(ValueError, match="needs 3 items"):
        joined([Part(packed([b"a"]))], 2)


def test_numbers_of_every_length_are_spelled_behind_their_labels():
    labels = [b":", b"a label that is longer than one move:"]
    numbers = [0, 2**63 - 1, *(10**power - less for power in range(1, 19) for less in (0, 1))]
    which = [int(n % 3 == 1) for n in range(len(numbers))]
    ends, data = numbered(*packed([*labels, bytes(SLACK)]), np.array(which), np.array(numbers))
    wanted = packed([labels[at] + b"%d" % n for at, n in zip(which, numbers, strict=True)])
    assert (ends.tolist(), data.tobytes()) == (wanted[0].tolist(), wanted[1].tobytes())
