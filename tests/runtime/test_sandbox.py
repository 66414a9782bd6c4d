import pytest

from benchmarks.harness import KEY
from tests.pictures import picture


def test_the_printed_link_signs_in_and_an_example_runs_without_another_host(server, browser):
    page = browser.new_page()
    requests, faults = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.goto(f"{server.url}/docs#key={KEY}")

    operation = page.locator("#operations-embedding-embed_texts")
    operation.locator(".opblock-summary-control").click()
    with page.expect_response("**/v1/embeddings/texts") as answered:
        operation.get_by_role("button", name="Execute").click()

    assert len(answered.value.json()["items"][0]["vector"]) == 768
    assert page.url == f"{server.url}/docs"
    assert (faults, [url for url in requests if not url.startswith((server.url, "data:"))]) == ([], [])


def test_a_photo_can_be_uploaded_and_a_market_is_filled_in(server, browser):
    page = browser.new_page(viewport={"width": 1200, "height": 6000})
    page.goto(f"{server.url}/docs#key={KEY}")
    operation = page.locator("#operations-rooms-classify_photos")
    operation.locator(".opblock-summary-control").click()
    operation.locator("input[type=file]").set_input_files(
        {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": picture(1)}
    )
    with page.expect_response("**/v1/rooms/classify") as answered:
        operation.get_by_role("button", name="Execute").click()
    assert answered.value.json()["items"][0]["room"]

    operation = page.locator("#operations-markets-put_market")
    operation.locator(".opblock-summary-control").click()
    with page.expect_response("**/v1/markets/sample") as answered:
        operation.get_by_role("button", name="Execute").click()
    assert answered.value.json()["currency"] == "EUR"


@pytest.fixture(scope="module")
def document(http):
    return http.get("/openapi.json").json()


def test_every_error_is_documented_as_a_problem(document):
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    errors = [answer for one in operations for status, answer in one["responses"].items() if status[0] in "45"]
    assert {media_type for error in errors for media_type in error["content"]} == {"application/problem+json"}
    assert len({operation["operationId"] for operation in operations}) == len(operations)
