import json
import subprocess
import sys

import pytest

from fanlight.valuation.schemas import Valuations
from tests.valuation.synthetic import town

HOME = {"living_area": 90, "bedrooms": 3, "latitude": 48.02, "longitude": 11.03, "attributes": {"balcony": True}}


def settle(server, market, **options):
    table = town(200).drop("worth").rename({"listing_id": "id"}).write_csv()
    server.result(server.http.post(f"{market}/imports", files={"table": ("town.csv", table)}))
    return train(server, market, **options)


def train(server, market, **options):
    return server.result(server.http.post(f"{market}/models", json=options))["model_id"]


def valued(http, market, *items, **options):
    answer = http.post(f"{market}/valuations", json={"items": items} | options).raise_for_status().json()
    Valuations.model_validate(answer)
    return answer["items"]


@pytest.fixture(scope="module")
def trained(server, new_market):
    market = new_market()
    settle(server, market)
    return market


def test_a_batch_gets_one_answer_or_error_for_each_item_in_order(http, trained):
    stored, missing, described, again, far, impossible = valued(
        http,
        trained,
        {"listing_id": "t0-0007"},
        {"listing_id": "nowhere"},
        {"property": HOME},
        {"listing_id": "t0-0007"},
        {"property": HOME | {"latitude": 10}},
        {"property": HOME | {"living_area": 0, "attributes": {"price": 1, "^.*$": "x"}}},
    )
    assert stored == again
    assert (stored["own_sale_excluded"], described["own_sale_excluded"]) == (True, False)
    assert (missing["error"]["status"], far["error"]["status"]) == (404, 422)
    assert "living_area 0" in impossible["warnings"][0]
    assert all(sale["distance_km"] < 3 and sale["listing_id"] != "t0-0007" for sale in stored["comparables"])
    (brief,) = valued(http, trained, {"property": HOME}, explain=False)
    assert brief == {name: described[name] for name in described.keys() - {"comparables", "contributions"}}
    assert valued(http, trained) == []


def test_a_listing_sent_as_a_property_gets_the_same_value(http, trained):
    home = town(200).drop("worth", "listing_id", "price", "date").row(3, named=True)
    attributes = {name: home.pop(name) for name in ("balcony", "district")}
    stored, described = valued(
        http, trained, {"listing_id": "t0-0003"}, {"property": home | {"attributes": attributes}}
    )
    assert described["value"] == stored["value"]


def test_deleted_listings_stop_being_comparables_and_others_take_their_place(http, trained):
    gone = set()
    for _ in range(5):
        (answer,) = valued(http, trained, {"property": HOME | {"latitude": 48.05, "longitude": 11.07}})
        listed = {sale["listing_id"] for sale in answer["comparables"]}
        assert len(listed) == 5
        assert not listed & gone
        gone |= listed - {"t0-0003", "t0-0007"}
        for listing_id in listed & gone:
            http.delete(f"{trained}/listings/{listing_id}").raise_for_status()
    assert "error" in valued(http, trained, {"property": HOME, "pin": [gone.pop()]})[0]


def test_versions_are_listed_activated_rolled_back_and_deleted(server, http, market):
    assert http.post(f"{market}/valuations", json={"items": []}).status_code == 404
    first, second = settle(server, market, kind="ridge"), train(server, market, kind="comparables")
    past = train(server, market, kind="ridge", as_of="2022-06-01")

    def active():
        return [model["id"] for model in http.get(f"{market}/models").json()["items"] if model["active"]]

    assert active() == [second]
    back_dated = {"property": HOME, "date": "2022-06-01"}
    assert "error" in valued(http, market, back_dated)[0]
    assert (
        max(sale["date"] for sale in valued(http, market, back_dated, model_id=past)[0]["comparables"]) <= "2022-06-01"
    )
    assert http.post(f"{market}/models/rollback").json()["id"] == first
    assert http.post(f"{market}/models/rollback").status_code == 409
    assert http.post(f"{market}/models/{second}/activate").json()["version"] == 2
    assert http.delete(f"{market}/models/{second}").status_code == 204
    assert active() == [first]
    assert not list(server.data_dir.rglob(second))
    assert http.get(f"{market}/models/{second}/report").status_code == 404


def test_a_model_is_not_reached_through_another_market(http, trained, market):
    model_id = http.get(f"{trained}/models/active").json()["id"]
    assert http.post(f"{market}/valuations", json={"items": [], "model_id": model_id}).status_code == 404


def test_an_uploaded_index_is_used_and_served(server, http, market):
    def put(text):
        return http.put(f"{market}/index", files={"table": ("index.csv", text)})

    assert "Row 3" in put("date,value\n2021-01-01,100\n2022-01-01,n/a\n").json()["detail"]
    put("Date;HPI\n2021-01-01;100,0\n2023-01-01;120,5\n2023-06-01;241,0\n").raise_for_status()
    settle(server, market, kind="ridge")
    levels = {p["date"]: p["value"] for p in http.get(f"{market}/models/active/index").json()["series"][0]["points"]}
    assert levels["2023-06-01"] / levels["2023-01-01"] == pytest.approx(2, rel=1e-4)
    http.delete(f"{market}/index").raise_for_status()
    assert http.get(f"{market}/index").json() == {"items": []}


def test_training_an_empty_market_fails_with_the_reason(server, http, market):
    assert "at least 50 sales" in server.wait(http.post(f"{market}/models"))["error"]["detail"]


def test_uploaded_photos_value_a_home_as_stored_ones_do(server, http, new_town, drawn):
    market, _ = new_town()
    train(server, market, kind="ridge")
    assert {"room", "qualities"} <= http.get(f"{market}/models/active").json()["heads"].keys()
    (stored,) = valued(http, market, {"listing_id": "S0010"}, comparables=20)
    assert any(sale["photos"] and sale["visual_similarity"] is not None for sale in stored["comparables"])

    def with_uploads(photos):
        data = {"request": json.dumps({"listing_id": "S0010"})}
        return http.post(f"{market}/valuations/photos", data=data, files=[("files", photo) for photo in photos])

    (uploaded,) = with_uploads((p.name, p.read_bytes()) for p in (drawn.photos / "S0010").iterdir()).json()["items"]
    assert uploaded["value"] == pytest.approx(stored["value"], rel=1e-3)
    assert "kitchen" in {line["room"] for line in uploaded["contributions"]}
    assert "broken.jpg" in with_uploads([("broken.jpg", b"no photo")]).json()["detail"]


def test_the_service_starts_without_the_libraries_that_train():
    code = "import sys, fanlight.valuation.service; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"statsmodels", "matplotlib", "sklearn", "torch", "xgboost"} & set(loaded)
