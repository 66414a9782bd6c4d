"""The documents in openapi/ against the code, and the running services against the documents."""

import datetime as dt
import json
import os
import random
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.control import SkipTest
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi import checks

from fanlight.runtime.compose import SERVICES
from fanlight.runtime.openapi import documents
from tests.furnished.calls import Call, calls

FOLDER = Path(__file__).parents[2] / "openapi"
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = int(os.environ.get("FANLIGHT_TEST_EXAMPLES", "6"))
SEED = os.environ.get("FANLIGHT_TEST_SEED", "0")
# Past this path and query, the HTTP parser answers in plain text, and the app never sees the request.
LONGEST_URL = 65_535
# These compare pixels or draw plots, for a second or so each time, so they get two cases.
SLOW = {
    "duplicates_of_photo",
    "duplicates_of_listing",
    "duplicates_of_upload",
    "print_report",
    "print_floorplan_report",
}
# What a later deletion would take with it comes first.
DELETED_LAST = ["delete_study", "delete_photo", "delete_listing", "delete_market"]


def test_the_documents_are_those_of_the_code():
    generated = documents()
    stored = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.json")}
    drifted = [name for name in sorted(generated | stored) if generated.get(name) != stored.get(name)]
    assert drifted == [], "Run `make openapi`."


def load(name, server):
    schema = schemathesis.openapi.from_path(FOLDER / f"{name}.json")
    schema.config.update(base_url=server.url)
    return schema


def breaches(call, case, answer):
    try:
        case.validate_response(answer, checks=CHECKS)
    except FailureGroup as failure:
        return [f"{call.name}: {failure.message}"]
    return []


def settle(server, answer):
    """A job is cancelled, since its 202 is all that the contract covers, and training would take minutes."""
    if answer.status_code == 202:
        server.http.post(f"/v1/jobs/{answer.json()['id']}/cancel")


@pytest.mark.parametrize(("status", "body"), [(200, {"items": [{"id": 7}]}), (201, {"items": []}), (500, {})])
def test_an_answer_off_its_schema_is_noticed(status, body):
    call = Call("list_markets", "GET", "/v1/markets", {})
    case = schemathesis.openapi.from_path(FOLDER / "listings.json")[call.template][call.method].Case()
    answer = httpx2.Response(status, json=body, request=httpx2.Request(call.method, f"http://127.0.0.1{call.template}"))
    answer.elapsed = dt.timedelta(0)
    assert breaches(call, case, answer)


def test_each_route_answers_a_sound_request_as_documented(furnished):
    with furnished() as (server, ids):
        schema = load("fanlight", server)
        assert server.http.get("/openapi.json").json() == schema.raw_schema
        sound = calls(schema.raw_schema, ids)

        def turn(call):
            return call.method == "DELETE", call.name in DELETED_LAST and 1 + DELETED_LAST.index(call.name)

        faults = []
        del sound["cancel_job"]  # `settle` calls it
        for call in sorted(sound.values(), key=turn):
            answer = call.send(server.http)
            answer.request.read()
            if not answer.is_success:
                faults.append(f"{call.name} needs a request in tests/furnished/calls.py: {answer.text}")
            faults += breaches(call, schema[call.template][call.method].Case(path_parameters=call.path_values), answer)
            settle(server, answer)
    assert not faults, "\n".join(faults)


@pytest.fixture(scope="module")
def fuzzed(furnished):
    with furnished() as served, requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = served[0].http.headers["Authorization"]
        yield *served, session


def graft(generated, sound, chance):
    """Parts of a sound value within a generated one, so that odd fields get past the lookups to the work itself."""
    if isinstance(generated, dict) and isinstance(sound, dict):
        kept = {name: value for name, value in generated.items() if name in sound or chance.random() < 0.6}
        return kept | {name: graft(kept.get(name, value), value, chance) for name, value in sound.items()}
    if isinstance(generated, list) and isinstance(sound, list) and generated and sound:
        return [graft(generated[0], chance.choice(sound), chance)]
    return sound if chance.random() < 0.8 else generated


def generate(operation):
    """Requests that fit the schema, and requests that break it."""
    cases = []
    for mode in GenerationMode:

        @seed(SEED)
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode))
        def collect(case):
            cases.append(case)

        with suppress(SkipTest, Unsatisfiable):  # an operation without input cannot be sent a broken one
            collect()
    return cases


def aim(case, call, chance):
    """At stored data, most of the time. A deletion keeps its last generated id, so that the data stays."""
    real = list(call.path_values)
    last = max(real, key=lambda name: call.template.index(f"{{{name}}}"), default=None)
    for name in real:
        if not (name == last and (call.method == "DELETE" or chance.random() < 0.2)):
            case.path_parameters[name] = call.path_values[name]
    if call.method == "DELETE" and case.path_parameters.get(last) == call.path_values.get(last):
        case.path_parameters[last] = "absent"
    if chance.random() < 0.7:
        uploads = {name: content for name, (_, content) in call.content.get("files", {}).items()}
        if body := call.content.get("json") or uploads | call.content.get("data", {}):
            case.body = graft(case.body, body, chance)


@pytest.mark.parametrize("service", SERVICES)
def test_no_generated_request_gives_a_fault_or_an_undocumented_answer(fuzzed, service):
    server, ids, session = fuzzed
    schema = load(service, server)
    sound = calls(schema.raw_schema, ids)
    if service != SERVICES[0]:
        # The routes that every process has are tried once.
        common = calls(json.loads((FOLDER / f"{SERVICES[0]}.json").read_bytes()), ids)
        sound = {name: call for name, call in sound.items() if name not in common}
    statuses, faults, chance = [], [], random.Random(SEED)

    for call in sorted(sound.values(), key=lambda call: call.method):
        cases = generate(schema[call.template][call.method])
        for case in cases[:: len(cases) // 2 + 1] if call.name in SLOW else cases:
            aim(case, call, chance)
            answer = case.call(session=session, timeout=300)
            settle(server, answer)
            statuses.append(answer.status_code)
            if sum(map(len, urlsplit(answer.request.url)[2:4])) < LONGEST_URL:
                faults += breaches(call, case, answer)
            else:
                assert answer.status_code == 400
    assert not faults, "\n".join(faults)
    assert sum(status < 300 for status in statuses) > len(statuses) / 10
