"""The ways that the runtime keeps for deep expressions and long streams, taken at once."""

from unittest.mock import patch

from tests.laws.cases import for_all, formula_case, long_case
from tests.laws.checking import check, rete


@for_all(formula_case, examples=30)
def test_expressions_cut_into_functions(case):
    with patch("fyke.runtime.rete.scope._DEEPEST", 2):
        check(case, rete())


@for_all(long_case, examples=8)
def test_long_streams_freed_and_slid_at_once(case):
    assert case.expected  # It is worked out here, with the usual thresholds.
    with (
        patch("fyke.runtime.rete.memory._LEAST_ROOM", 1),
        patch("fyke.runtime.rete.window._SMALL", 0),
        patch.multiple("fyke.runtime.rete.bands", _LARGE=2, _REPAID=2, _TRIED=0, _SHARE=0),
    ):
        check(case, rete())
