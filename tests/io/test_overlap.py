import subprocess
import sys
import threading
from contextlib import closing

import pytest

from fyke.ingress import Ingress
from fyke.io.overlap import Ahead, Behind
from fyke.io.records import Piece
from fyke.io.streams import Stream
from fyke.model.errors import UsageError
from tests.ingress.harness import TICK, program, saved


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


def test_a_run_that_is_given_up_leaves_no_file_open_and_no_thread(tmp_path, monkeypatch):
    files, opened = [], Stream.opened
    monkeypatch.setattr(Stream, "opened", lambda self: files.append(opened(self)) or files[-1])
    rows = "".join(f"{n},{'x' * 200}\n" for n in range(50_000))
    source = saved(tmp_path, "in.csv", f"ts,ref\n{rows}", "Tick")
    before = set(threading.enumerate())
    with closing(Ingress(program(TICK), print, max_delay=0).run([source])) as steps:
        next(steps), next(steps)
        assert not all(each.closed for each in files)
        assert set(threading.enumerate()) - before
    assert all(each.closed for each in files)
    assert not set(threading.enumerate()) - before
