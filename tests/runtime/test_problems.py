import json

import pytest

from fanlight.shared import limits
from tests.pictures import as_files
from tests.waiting import eventually

TEXTS = "/v1/embeddings/texts"
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("method", "path", "request_parts", "status", "cause"),
    [
        ("GET", "/v1/nowhere", {}, 404, "/v1/nowhere"),
        ("GET", "/v1/markets/nowhere", {}, 404, "no market 'nowhere'"),
        ("PATCH", "/v1/markets", {}, 405, "PATCH"),
        ("POST", TEXTS, {"json": {"texts": [""]}}, 422, "body.texts.0"),
        ("POST", TEXTS, {"content": b"{", "headers": JSON}, 422, "JSON"),
        ("POST", TEXTS, {"content": b'{"texts": ["a"]}'}, 422, "Content-Type: application/json"),
        ("POST", TEXTS, {"content": rb'{"texts": ["\ud800"], "\ud800": 1}', "headers": JSON}, 422, "hex escape"),
        ("POST", TEXTS, {"content": '{"texts": ["Å"]}'.encode("cp1252"), "headers": JSON}, 422, "not in UTF-8"),
        ("POST", TEXTS, {"content": b"[" * 100_000, "headers": JSON}, 422, "200 levels"),
        ("POST", TEXTS, {"content": bytes(limits.JSON_BYTES + 1), "headers": JSON}, 413, "32 MB"),
        ("POST", TEXTS, {"content": [bytes(limits.MEGABYTE)] * 33, "headers": JSON}, 413, "32 MB"),
        ("POST", "/v1/rooms/classify", {"files": as_files(*[b"x"] * 501)}, 413, "500 photos"),
        ("POST", "/v1/rooms/classify", {"files": as_files(*[b"x"] * 1001)}, 413, "500 photos"),
    ],
    ids=lambda value: "" if isinstance(value, dict) else None,
)
def test_every_failure_is_a_problem_document_that_names_its_cause(http, method, path, request_parts, status, cause):
    response = http.request(method, path, **request_parts)
    problem = response.json()
    assert response.headers["content-type"] == "application/problem+json"
    assert (response.status_code, problem["status"]) == (status, status)
    assert problem["type"].startswith("urn:fanlight:problem:")
    assert cause in problem["detail"]


def test_a_requests_id_is_answered_and_logged(server, http):
    assert http.get("/v1/markets", headers={"X-Request-ID": "trace-42"}).headers["x-request-id"] == "trace-42"
    line = eventually(lambda: [line for line in server.log.read_text().splitlines() if "trace-42" in line])[0]
    expected = {"request_id": "trace-42", "path": "/v1/markets", "status": 200, "key_id": "admin"}
    assert json.loads(line).items() >= expected.items()


def test_an_unusable_request_id_is_replaced(http):
    assert http.get("/healthz", headers={"X-Request-ID": "a b"}).headers["x-request-id"].isalnum()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_as_windows_saves_it_too(http, market, encoding):
    content = json.dumps({"address": "Åby \\u0000"}, ensure_ascii=False).encode(encoding)
    assert http.put(f"{market}/listings/1", content=content, headers=JSON).json()["address"] == "Åby \\u0000"


@pytest.mark.parametrize(
    ("method", "path", "request_parts", "field"),
    [
        ("PUT", "listings/1", {"json": {"address": "a\0"}}, "body"),
        ("PUT", "listings/1", {"json": {"attributes": {"a\\\0": 1}}}, "body"),
        ("PUT", "listings/a%00", {"json": {}}, "path.listing_id"),
        ("GET", "listings?status=a%00&status=b", {}, "query.status"),
        ("POST", "imports", {"files": {"table": b"a"}, "data": {"columns": r'{"\u0000": null}'}}, "body.columns"),
        ("POST", "imports", {"files": {"table": b"a"}, "data": {"options": "\0"}}, "body.options"),
        (
            "POST",
            "listings/1/photos",
            {
                "content": b'--b\r\nContent-Disposition: form-data; name="files"; filename="a\0"\r\n\r\nx\r\n--b--\r\n',
                "headers": {"Content-Type": "multipart/form-data; boundary=b"},
            },
            "body.files",
        ),
    ],
)
def test_a_nul_is_refused_on_either_database(http, market, method, path, request_parts, field):
    response = http.request(method, f"{market}/{path}", **request_parts)
    assert response.status_code == 422
    assert response.json()["errors"] == [{"field": field, "message": "Text may not hold a NUL character"}]
