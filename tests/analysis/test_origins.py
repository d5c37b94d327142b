from pathlib import Path

import fyke
from fyke.analysis.origins import is_users
from fyke.model.errors import Span
from fyke.model.views import Derivation


def test_rules_in_a_folder_that_only_begins_as_fykes_does_are_the_users():
    package = Path(fyke.__file__).parent
    assert is_users(Derivation((), (), span=Span(f"{package}_plant/pumps.rules")))
    assert not is_users(Derivation((), (), span=Span(str(package / "rdfs.rules"))))
