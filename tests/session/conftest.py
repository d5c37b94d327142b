import pytest


@pytest.fixture(params=["rete", "batch"])
def runtime(request):
    return request.param


@pytest.fixture
def columns_are_never_slow(monkeypatch):
    """Or on a busy machine `auto` could go back to rows."""
    monkeypatch.setattr("fyke.session.paces._SLOW", float("inf"))
