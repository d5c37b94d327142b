from fyke.model.errors import RuleError, Span, suggestion


def test_a_rule_error_shows_the_line_with_carets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "rules.py"
    path.write_text("def big(r, p):\n        r.where(p.cots > 1)\n")
    assert str(RuleError("no such field", Span(str(path), 2, 19, 4), "big")).splitlines() == [
        "rules.py:2: rule big: no such field",
        "    r.where(p.cots > 1)",
        "              ^^^^",
    ]


def test_an_error_with_no_place_is_its_message():
    assert str(RuleError("wrong")) == "wrong"


def test_a_suggestion_is_the_nearest_name_or_the_list():
    assert suggestion("cots", ["cost", "id"]) == "did you mean 'cost'?"
    assert suggestion("zzz", ["cost", "id"]) == "there are: cost, id"
    assert suggestion("zzz", []) == "there are none"
