from pathlib import Path

import pytest

from tests.languages.drl.java.harness import printed

RECORDED = Path(__file__).with_name("recorded.txt").read_text(encoding="utf-8")
CASES = [each.splitlines() for each in RECORDED.split("\n\n")[1:]]


@pytest.mark.parametrize(("code", "expected"), CASES, ids=[code[:40] for code, _ in CASES])
def test_gives_what_the_jdk_gave(code, expected):
    assert f"|{printed(code)}|" == expected
