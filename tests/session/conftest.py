import pytest


@pytest.fixture(params=["rete", "batch"])
def runtime(request):
    return request.param
