"""Every route against every kind of key, read off the OpenAPI document so that a new route cannot be missed."""

import re

import httpx2
import pytest

from benchmarks.voting.studies import new_study
from tests.runtime.held import announce

PUBLIC = {"/healthz", "/readyz"}
ADMIN = {"create_key", "list_keys", "revoke_key", "delete_market", "list_audit_entries"}
# Posts that compute an answer and store nothing.
READING_POSTS = r"/(embeddings|rooms/classify|search$|search/photo|duplicates/photo|valuations|cma)"
READING_POSTS += "|/floorplans/(predict|features|outlines)|/heads/.*/predict"


@pytest.fixture(scope="module")
def operations(http):
    paths = http.get("/openapi.json").json()["paths"]
    return [
        (method.upper(), path, operation["operationId"])
        for path, methods in paths.items()
        for method, operation in methods.items()
        if path not in PUBLIC
    ]


@pytest.fixture
def call(server):
    def send(key, method, path, market="unknown"):
        path = re.sub(r"{\w+}", "x", path.replace("{market}", market))
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx2.request(method, server.url + path, headers=headers, trust_env=False)

    return send


def new_key(http, role, markets=None):
    return http.post("/v1/keys", json={"name": "test", "role": role, "markets": markets}).json()


def test_no_route_answers_without_a_valid_key(operations, call):
    for method, path, _ in operations:
        for key in (None, "fl_guessed"):
            response = call(key, method, path)
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer"), path


@pytest.mark.parametrize("role", ["read", "write"])
def test_a_role_is_refused_exactly_what_is_above_it(http, operations, call, role):
    key = new_key(http, role)["key"]
    for method, path, name in operations:
        writes = method != "GET" and not re.search(READING_POSTS, path)
        above = name in ADMIN or (role == "read" and writes)
        assert (call(key, method, path).status_code == 403) == above, (method, path)


def test_no_body_is_read_from_a_key_that_the_route_refuses(server, http, operations):
    study = new_study(server)
    key = http.post(f"{study}/judges", json={"name": "ann"}).json()["key"]
    paths, asked_for = http.get("/openapi.json").json()["paths"], set()
    for method, path, name in operations:
        for media_type in paths[path][method.lower()].get("requestBody", {}).get("content", ()):
            connection, status = announce(
                server, key, method, re.sub(r"{\w+}", "x", path), 99, f"{media_type}; boundary=b"
            )
            connection.close()
            if status != 403:
                asked_for.add(name)
    assert asked_for == {"issue_pair", "cast_vote", "undo_vote"}


def test_a_limited_key_reaches_nothing_of_another_market(http, operations, call, market):
    other = market.rpartition("/")[2]
    key = new_key(http, "admin", ["its-own"])["key"]
    for method, path, _ in operations:
        if "{market}" in path or path.startswith("/v1/keys"):
            assert call(key, method, path, other).status_code == 403, (method, path)

    job = http.post(f"{market}/imports", files={"table": ("a.csv", b"id,price\n1,5\n")}).json()
    assert call(key, "GET", f"/v1/jobs/{job['id']}").status_code == 404
    assert call(key, "POST", f"/v1/jobs/{job['id']}/cancel").status_code == 404
    assert call(key, "GET", "/v1/jobs").json()["items"] == call(key, "GET", "/v1/markets").json()["items"] == []
    assert call(new_key(http, "read", [other])["key"], "GET", f"/v1/jobs/{job['id']}").status_code == 200


def test_a_key_is_shown_once_kept_as_a_hash_and_can_be_revoked(server, http, call):
    key = new_key(http, "read")
    assert call(key["key"], "GET", "/v1/markets").status_code == 200
    with server.database.read() as connection:
        stored = str(connection.exec_driver_sql("SELECT * FROM api_keys").all())
    assert key["id"] in stored
    assert key["key"] not in stored + http.get("/v1/keys").text + server.log.read_text()
    assert http.delete(f"/v1/keys/{key['id']}").status_code == 204
    assert call(key["key"], "GET", "/v1/markets").status_code == 401


@pytest.mark.parametrize("path", [*sorted(PUBLIC), "/docs", "/docs/swagger-ui-bundle.js", "/openapi.json"])
def test_health_and_docs_need_no_key(call, path):
    assert call(None, "GET", path).status_code == 200
