import subprocess
import sys
import threading
from contextlib import closing

import pytest

from fyke.io.overlap import Ahead, Behind
from fyke.io.records import Piece
from fyke.model.errors import UsageError


def pieces(count, made):
    for number in range(count):
        made.append(threading.current_thread())
        yield Piece([(number, {})])
    raise UsageError("the file is damaged")


def test_pieces_come_in_order_with_few_made_ahead_and_then_the_error():
    made, taken = [], []
    with closing(Ahead()) as ahead, pytest.raises(UsageError, match="damaged"):
        for piece in ahead.of(pieces(30, made), 3):
            taken.append(piece.last)
            assert len(made) <= len(taken) + 3
    assert taken == list(range(30))
    assert made[0] is threading.current_thread() and made[-1] is not made[0]
    assert not made[-1].is_alive()


def test_a_thread_that_outlives_the_main_one_still_reads_everything():
    code = """
import threading
from fyke.io.overlap import Ahead, Piece
def read():
    threading.main_thread().join()
    print(*(each.last for each in Ahead().of((Piece([(n, {})]) for n in range(4)), 2)))
threading.Thread(target=read).start()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert done.stdout == "0 1 2 3\n"


def test_nothing_is_written_after_a_failure_and_every_wait_tells_of_it():
    behind, done, gate = Behind(), [], threading.Event()
    for job in (gate.wait, lambda: done.append(1), lambda: 1 / 0, lambda: done.append(2)):
        behind.put(job, sinks=1)
    gate.set()
    for wait in (behind.wait, behind.close):
        with pytest.raises(ZeroDivisionError):
            wait()
    assert done == [1]
