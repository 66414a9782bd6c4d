import re
import secrets

import httpx2

from fanlight.runtime.compose import SERVICES
from tests.waiting import eventually


def operations(document):
    return {(method.upper(), path) for path, methods in document["paths"].items() for method in methods}


def test_every_route_of_the_combined_document_reaches_a_service_that_has_it(stack):
    http = stack.server.http
    with httpx2.Client(trust_env=False) as direct:
        own = {
            name: operations(direct.get(f"http://127.0.0.1:{stack.parts[name][0].port}/openapi.json").json())
            for name in SERVICES
        }
    combined = operations(http.get("/openapi.json").json())
    assert combined == set().union(*own.values())

    # Each parameter is also given the values that the proxy's patterns look for elsewhere in a path.
    sent = {}
    for method, path in combined:
        for value in ("x", "search", "rooms", "models", "vote"):
            headers = {"X-Request-ID": secrets.token_hex(8), "Authorization": ""}
            http.request(method, re.sub(r"{\w+}", value, path), headers=headers)
            sent[headers["X-Request-ID"]] = (method, path)

    def served_by():
        logs = {name: "".join(replica.log.read_text() for replica in stack.parts[name]) for name in SERVICES}
        found = {request_id: name for request_id in sent for name in SERVICES if request_id in logs[name]}
        return len(found) == len(sent) and found

    assert [(name, sent[at]) for at, name in eventually(served_by).items() if sent[at] not in own[name]] == []


def test_the_pages_and_each_services_readiness_are_at_the_one_origin(stack):
    for path in (
        "/docs",
        "/docs/sandbox.js",
        "/",
        "/console/app.js",
        "/vote",
        *(f"/readyz/{name}" for name in SERVICES),
    ):
        assert stack.server.http.get(path, headers={"Authorization": ""}).status_code == 200, path


def test_a_service_refuses_a_caller_that_goes_round_the_proxy_without_a_key(stack):
    embedding = f"http://127.0.0.1:{stack.parts['embedding'][0].port}"
    assert httpx2.get(f"{embedding}/v1/embeddings/model", trust_env=False).status_code == 401
