"""A followed file loses and repeats no line, however it is rotated."""

import gzip
import os
import random
import shutil

import pytest

from fyke.ingress import Source
from fyke.model import types as t
from fyke.model.types import Timing
from tests.effort import seeds
from tests.ingress.harness import fact_type, program
from tests.ingress.playing import Play

RULES = program(
    fact_type("Hit", Timing("ts"), {"line": r"at (?P<ts>\d+) ok"}, ts=t.INT, ref=t.STRING)
)
FORMS = {"log": ("", "at {} ok\n"), "csv": ("ts,ref\n", "{},r\n"), "jsonl": ("", '{{"ts": {}}}\n')}


class Log:
    def __init__(self, folder, ending="log"):
        self.path, self.count = folder / f"app.{ending}", 0
        self._header, self._line = FORMS[ending]
        self.source = Source(self.path, "Hit")

    def write(self, lines=2, path=None):
        with open(path or self.path, "a") as file:
            file.write("" if file.tell() else self._header)
            file.writelines(map(self._line.format, range(self.count, self.count + lines)))
        self.count += lines

    def old(self, number, zipped=""):
        return self.path.with_name(f"{self.path.name}.{number}{zipped}")

    def shift(self):
        """As logrotate does with `delaycompress`."""
        for number in range(40, 1, -1):
            if self.old(number, ".gz").exists():
                self.old(number, ".gz").rename(self.old(number + 1, ".gz"))
        if self.old(1).exists():
            self.old(2, ".gz").write_bytes(gzip.compress(self.old(1).read_bytes()))
            shutil.copystat(self.old(1), self.old(2, ".gz"))
            self.old(1).unlink()

    def rename(self):
        self.shift()
        self.path.rename(self.old(1))

    def copy_and_truncate(self):
        self.shift()
        shutil.copy(self.path, self.old(1))
        os.truncate(self.path, 0)


def followed(script, source, parts=None):
    return Play(RULES, parts, follow=True).run(script, source)


@pytest.mark.parametrize("ending", FORMS)
@pytest.mark.parametrize("seed", seeds(8))
def test_any_rotations_and_restarts_give_each_line_once(tmp_path, ending, seed):
    chance, log = random.Random(seed), Log(tmp_path, ending)
    log.write()

    def act():
        if log.path.exists() and log.path.stat().st_size and chance.random() < 0.4:
            chance.choice([log.rename, log.copy_and_truncate])()
        else:
            log.write(chance.randrange(1, 4))

    def script(last):
        for _ in range(6):
            yield chance.choice([0, 0.06, 0.6])
            for _ in range(chance.randrange(4)):
                act()
        yield 9 if last else 0

    parts, facts = None, []
    for run in range(4):
        play = followed(script(run == 3), log.source, parts)
        parts, facts = play.checkpoint, facts + play.outcome.facts
        assert play.outcome.rejects == []
        for _ in range(chance.randrange(6)):
            act()
    assert [fact.values[0] for fact in facts] == list(range(len(facts)))
    facts += followed(iter([9]), log.source, parts).outcome.facts
    assert [fact.values[0] for fact in facts] == list(range(log.count))
    positions = [int(fact.id.removeprefix(f"app.{ending}:")) for fact in facts]
    assert positions == sorted(set(positions))


def test_half_a_line_waits_and_a_writer_may_stay_with_the_old_file(tmp_path):
    log = Log(tmp_path)
    log.path.write_text("at 0")

    def script():
        yield 3
        log.path.write_text("at 0 ok\n")
        log.count = 1
        log.rename()
        log.path.touch()
        yield 3
        log.write(1, log.old(1))
        log.write(1)
        yield 3

    play = followed(script(), log.source)
    assert (play.outcome.column(0), play.ids[-1]) == ([0, 1, 2], "app.log:3")


def test_a_file_that_is_written_anew_is_not_read_again(tmp_path):
    log = Log(tmp_path)
    log.write()

    def script():
        yield 1
        log.write(1, shutil.copy(log.path, tmp_path / "draft"))
        os.replace(tmp_path / "draft", log.path)
        yield 3

    assert followed(script(), log.source).outcome.column(0) == [0, 1, 2]


def test_a_rotated_file_that_is_gone_is_warned_of(tmp_path, caplog):
    log = Log(tmp_path)
    log.write()
    parts = followed(iter([3]), log.source).checkpoint
    log.path.unlink()
    log.write(3)
    assert followed(iter([3]), log.source, parts).ids == [f"app.log:{n}" for n in (3, 4, 5)]
    assert "is not beside it" in caplog.text


def test_a_glob_takes_up_new_files_but_not_rotated_ones(tmp_path):
    log = Log(tmp_path)
    log.write()

    def script():
        yield 3
        log.rename()
        log.write(1)
        yield 3
        log.write(1, tmp_path / "other.log")
        yield 3

    play = followed(script(), Source(str(tmp_path / "*.log*"), "Hit"))
    assert play.ids == ["app.log:1", "app.log:2", "app.log:3", "other.log:1"]
