import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from benchmarks.harness import KEY, serve
from benchmarks.voting.studies import new_study
from fanlight.cli.client import Client, ClientError, connection
from fanlight.cli.sample import MARKET
from fanlight.shared import limits
from tests.pictures import picture
from tests.runtime.held import HeldRequest, announce
from tests.runtime.scraping import scrape
from tests.waiting import eventually


@pytest.fixture(scope="module")
def small():
    settings = {"FANLIGHT_MAX_REQUESTS": "3", "FANLIGHT_MAX_REQUESTS_PER_KEY": "2"}
    with serve(only=["listings"], settings=settings) as server:
        yield server


def test_a_key_past_its_limit_gets_429_and_a_process_past_its_own_503(small):
    other = small.http.post("/v1/keys", json={"name": "other", "role": "write"}).json()["key"]
    held = [HeldRequest(small, "a"), HeldRequest(small, "b")]
    refused = small.http.get("/v1/markets")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert refused.json()["type"] == "urn:fanlight:problem:too-many-requests"

    held.append(HeldRequest(small, "c", other))
    refused = small.http.get("/v1/markets", headers={"Authorization": f"Bearer {other}"})
    assert (refused.status_code, refused.headers["Retry-After"], refused.json()["status"]) == (503, "5", 503)
    assert [small.http.get(probe).status_code for probe in ("/healthz", "/readyz")] == [200, 200]

    # A caller that leaves gives its place back too.
    held.pop().abandon()
    assert [request.finish() for request in held] == [200, 200]
    eventually(lambda: scrape(small.http)["fanlight_requests_in_flight", ()] == 1)


def test_one_request_after_another_is_never_refused_even_at_the_lowest_limit(small):
    assert {small.http.get("/v1/markets").status_code for _ in range(300)} == {200}


def test_32_clients_on_one_key_are_all_served_by_default(server):
    held = [HeldRequest(server, f"crowd-{number}") for number in range(32)]
    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(HeldRequest.finish, held)) == [200] * 32
        assert all(pool.map(lambda number: server.http.delete(f"/v1/markets/crowd-{number}").is_success, range(32)))


def test_a_judges_link_votes_at_any_speed_but_holds_few_and_small_requests(server, http):
    study = new_study(server, "abcd")
    key = http.post(f"{study}/judges", json={"name": "ann"}).json()["key"]
    as_judge = {"Authorization": f"Bearer {key}"}
    for _ in range(2 * limits.JUDGE_REQUESTS):
        pair = http.post(f"{study}/pairs", json={}, headers=as_judge).json()
        vote = {"pair_id": pair["pair_id"], "winner": "draw"}
        assert http.post(f"{study}/votes", json=vote, headers=as_judge).status_code == 200
    assert "64 kB" in http.post(f"{study}/votes", json=[0] * limits.BALLOT_BYTES, headers=as_judge).json()["detail"]

    with ExitStack() as stack:
        statuses = []
        for _ in range(limits.JUDGE_REQUESTS + 1):
            connection, status = announce(server, key, "POST", f"{study}/pairs", 2)
            stack.callback(connection.close)
            statuses.append(status)
    assert statuses == [100] * limits.JUDGE_REQUESTS + [429]


def test_the_client_waits_as_asked_and_sends_a_pipe_and_a_folder_again_whole(small, tmp_path, monkeypatch):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/unlisted_a.jpg").write_bytes(picture(1))
    os.mkfifo(table := tmp_path / "table.csv")
    threading.Thread(target=table.write_text, args=["id,price\n1,5\n2,6\n"]).start()
    held, pauses = [], []

    def sleep(seconds):
        pauses.append(seconds)
        if len(pauses) == 2:
            while held:
                held.pop().finish()

    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=sleep))
    with Client(small.url, KEY) as client, Client(small.url, KEY, patience=0) as impatient:
        client.put_market("retried", MARKET)
        held += [HeldRequest(small, "a"), HeldRequest(small, "b")]
        with pytest.raises(ClientError, match="2 requests in flight"):
            impatient.markets()
        result = client.wait(client.start_import("retried", table, tmp_path / "photos"))
        assert client.jobs("retried").total == 1
    assert [1 <= pause <= 1.25 for pause in pauses] == [True, True]
    assert (result["imported"], result["rejected_photos"][0]["name"]) == (2, "unlisted_a.jpg")
