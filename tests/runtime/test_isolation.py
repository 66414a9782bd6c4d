"""Requests that succeed with the admin key, sent to real data with keys that must not reach it."""

from dataclasses import replace

import pytest

from fanlight.runtime.backup.tables import reflect
from tests.furnished.calls import calls

OWN = "own"
PUBLIC = {"check_health", "check_readiness"}
# They take all their input from the request, or list what the key reaches.
OF_NO_MARKET = PUBLIC | {
    *("embed_images", "embed_texts", "get_image_model", "classify_photos", "measure_outlines", "read_dxf_outlines"),
    *("list_markets", "list_jobs", "list_audit_entries", "list_studies", "list_floorplan_models"),
    "get_console_session",
}
FOR_JUDGES = {"issue_pair", "cast_vote", "undo_vote", "get_ballot", "get_study_photo"}
HANDLES = ("photo_id", "search_id", "study_id", "head_id", "plan_model_id", "model_id", "portfolio_id", "listing_id")


@pytest.fixture(scope="module")
def served(furnished):
    with furnished() as (server, ids):
        server.http.put(f"/v1/markets/{OWN}", json={"currency": "EUR", "area_unit": "m2"}).raise_for_status()
        limited = server.http.post("/v1/keys", json={"name": "other", "role": "admin", "markets": [OWN]}).json()["key"]
        yield server, ids, calls(server.http.get("/openapi.json").json(), ids), limited


@pytest.fixture
def unchanged(served):
    """Every row that was there before the test must be there after it. Upkeep comes and goes in the other tables."""

    def rows():
        with served[0].database.read() as connection:
            tables = [table for table in reflect(connection) if table.name not in ("jobs", "changes")]
            return {(table.name, repr(tuple(row))) for table in tables for row in connection.execute(table.select())}

    before = rows()
    yield
    assert before - rows() == set()


def mentions(answer, ids):
    return [ids[handle] for handle in (*HANDLES, "market") if f'"{ids[handle]}"' in answer.text]


@pytest.mark.usefixtures("unchanged")
def test_a_limited_key_is_refused_all_that_belongs_to_another_market(served):
    server, ids, sound, limited = served
    for call in sound.values():
        answer = call.send(server.http, limited)
        if call.name in OF_NO_MARKET:
            assert (answer.status_code, mentions(answer, ids)) == (200, []), call.name
        else:
            assert answer.status_code in (403, 404), call.name
        takes_market = call.name in OF_NO_MARKET - PUBLIC and call.name.startswith(("list_", "classify"))
        if takes_market and call.name != "list_markets":
            named = replace(call, content=call.content | {"params": {"market": ids["market"]}})
            assert named.send(server.http, limited).status_code == 403, call.name


@pytest.mark.usefixtures("unchanged")
def test_its_own_market_is_no_way_to_another_markets_things(served):
    server, ids, sound, limited = served
    for call in sound.values():
        others = call.path_values.keys() - {"market"}
        # A PUT under such a name makes the key's own listing or quality.
        if "market" in call.path_values and others and call.name not in ("put_listing", "put_quality"):
            answer = replace(call, path_values=call.path_values | {"market": OWN}).send(server.http, limited)
            assert answer.status_code == 404, call.name

    own, photo_id, headers = f"/v1/markets/{OWN}", ids["photo_id"], {"Authorization": f"Bearer {limited}"}
    study = {"name": "a", "question": "?", "market": OWN}
    study_id = server.http.post("/v1/studies", json=study, headers=headers).json()["id"]
    pictured = {"items": [{"id": "a", "photo_id": photo_id}]}
    for path, body in [
        (f"{own}/search", {"like": [photo_id]}),
        (f"{own}/searches", {"query": {"like": [photo_id]}}),
        (f"{own}/valuations", {"model_id": ids["model_id"], "items": [{"property": {}}]}),
        (f"{own}/cma", {"model_id": ids["model_id"], "property": {}}),
        (f"{own}/portfolios", {"model_id": ids["model_id"]}),
        ("/v1/floorplans/predict", sound["predict_attributes"].content["json"] | {"market": OWN}),
        ("/v1/studies", study | pictured),
        (f"/v1/studies/{study_id}/items", pictured),
        (f"/v1/studies/{study_id}/votes", {"pair_id": ids["pair_id"], "winner": "left"}),
        (f"/v1/studies/{study_id}/heads/{ids['head_id']}/publish", {"name": "taken"}),
    ]:
        refused = server.http.post(path, json=body, headers=headers)
        # Not for a fault in the request: the cause must be the id that the key cannot reach.
        assert refused.status_code in (404, 422), path
        assert any(ids[handle] in refused.json()["detail"] for handle in (*HANDLES, "pair_id")), refused.text
    assert server.http.get(f"/v1/studies/{study_id}/photos/{photo_id}/image", headers=headers).status_code == 404
    labels = {"items": [{"photo_id": photo_id, "rooms": ["garage"]}]}
    (label,) = server.http.post(f"{own}/rooms/labels", json=labels, headers=headers).json()["items"]
    assert label["error"]["status"] == 404
    assert server.http.post(f"{own}/search", json={"text": "a kitchen"}, headers=headers).json()["items"] == []


@pytest.mark.usefixtures("unchanged")
def test_a_study_of_no_market_is_for_unlimited_keys_and_no_other_studys_judge(served):
    server, ids, _, limited = served
    body = {"name": "a", "question": "?", "items": [{"id": "a", "photo_id": ids["photo_id"]}, {"id": "b"}]}
    assert server.http.post("/v1/studies", json=body, headers={"Authorization": f"Bearer {limited}"}).status_code == 403
    study_id = server.http.post("/v1/studies", json=body).raise_for_status().json()["id"]
    for call in calls(server.http.get("/openapi.json").json(), ids | {"study_id": study_id}).values():
        for key in (limited, ids["key"], ids["judge_key"]):
            if "study_id" in call.path_values:
                assert call.send(server.http, key).status_code in (403, 404), call.name
            elif call.name == "list_studies":
                assert study_id not in call.send(server.http, key).text


def test_a_judges_link_votes_in_its_study_and_is_refused_all_else(served):
    server, ids, sound, _ = served
    for call in sound.values():
        if call.name == "issue_pair":
            call = replace(call, content={"json": {"judge": "j1"}})
        status = call.send(server.http, ids["judge_key"]).status_code
        assert status == (200 if call.name in FOR_JUDGES | PUBLIC else 403), call.name
