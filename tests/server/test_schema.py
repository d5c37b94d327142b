"""schemathesis makes requests from the OpenAPI document, and each reply must keep to it."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.effort import examples
from tests.server.conftest import PATIENCE, Server, payment
from tests.server.test_access import ROUTES

EXAMPLES = examples(12, "FYKE_HTTP_EXAMPLES")
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]

schemathesis.serializer.alias("application/x-ndjson", "text/plain")
schemathesis.serializer.alias("text/csv", "text/plain")
schemathesis.serializer.alias("text/turtle", "text/plain")
schemathesis.serializer.alias("application/vnd.apache.arrow.stream", "application/octet-stream")


@pytest.fixture(scope="module")
def schema(folder):
    with Server(["fraud.drl", "--max-delay", "0s"], folder) as server:
        server.post(payment("c", 2000), payment("c", "x"))
        yield schemathesis.openapi.from_url(f"{server.url}/openapi.json")


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_no_request_gets_a_5xx_or_an_undescribed_reply(schema, method, route):
    operation = schema[route][method]
    cases = operation.as_strategy()
    if method != "GET" or route in ("/results", "/rejects"):
        cases |= operation.as_strategy(GenerationMode.NEGATIVE)

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases)
    def check(case):
        if isinstance(case.query, dict) and isinstance(case.query.get("wait"), int | float):
            case.query["wait"] /= 6_000  # Nothing is on its way.
        case.call_and_validate(checks=CHECKS, timeout=PATIENCE)

    check()


def test_every_refusal_is_described_as_json(schema):
    operations = [each for own in schema.raw_schema["paths"].values() for each in own.values()]
    replies = [(n, reply) for each in operations for n, reply in each["responses"].items()]
    assert {name for n, reply in replies if n != "200" for name in reply["content"]} == {
        "application/json"
    }
