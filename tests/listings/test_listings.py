from urllib.parse import quote

import pytest


def test_a_new_market_needs_its_currency_and_unit(http):
    response = http.put("/v1/markets/no-currency", json={"area_unit": "m2"})
    assert response.status_code == 422
    assert "currency" in response.json()["detail"]


@pytest.mark.parametrize("change", [{"currency": "eur"}, {"area_unit": "sqft"}, {"kind": "rent"}])
def test_a_markets_meaning_is_fixed_once_it_holds_listings(http, market, change):
    before = http.get(market).json()
    assert http.put(market, json=change).json() != before
    http.put(market, json={name: before[name] for name in change})
    http.put(f"{market}/listings/1", json={})
    assert http.put(market, json=change).status_code == 409
    assert http.put(market, json={"currency": "usd"}).json() == before


def test_putting_a_listing_twice_or_as_it_was_read_changes_nothing(http, market):
    facts = {"price": 250_000, "date": "2024-05-01", "rooms": 2.5, "floor": -1, "postal_code": "01234"}
    body = facts | {"attributes": {"lift": True, "grade": 7, "heating": "gas"}}
    first = http.put(f"{market}/listings/1", json=body).json()
    assert first == first | body
    assert first["sales"] == [{"price": 250_000, "date": "2024-05-01"}]
    assert http.put(f"{market}/listings/1", json=body).json() == first
    assert http.put(f"{market}/listings/1", json=first).json() == first


def test_put_replaces_the_facts_and_keeps_the_sale(http, market):
    http.put(f"{market}/listings/1", json={"price": 100, "rooms": 2, "attributes": {"lift": True}})
    listing = http.put(f"{market}/listings/1", json={"bedrooms": 1}).json()
    assert (listing["price"], listing["rooms"], listing["bedrooms"], listing["attributes"]) == (100, None, 1, {})


def test_a_price_on_an_offer_is_its_list_price(http, market):
    listing = http.put(f"{market}/listings/1", json={"price": 100, "status": "For Sale"}).json()
    assert (listing["price"], listing["list_price"], listing["sales"]) == (None, 100, [])


def test_sales_add_up_and_can_be_deleted_one_by_one(http, market):
    path = f"{market}/listings/1"
    for year, price in ((2020, 200), (2010, 100), (2015, 150)):
        http.put(path, json={"price": price, "date": f"{year}-01-01"})
    assert [sale["price"] for sale in http.get(path).json()["sales"]] == [100, 150, 200]
    assert [http.delete(f"{path}/sales/{year}-01-01").status_code for year in (2010, 2020, 2020)] == [204, 204, 404]
    assert http.get(path).json()["sales"] == [{"price": 150, "date": "2015-01-01"}]


def test_impossible_values_become_unknown_with_a_warning(http, market):
    body = {"price": 100, "living_area": 0, "year_built": 1196, "latitude": 59.3, "longitude": 200, "rooms": 3}
    listing = http.put(f"{market}/listings/1", json=body).json()
    assert [listing[field] for field in body] == [100, None, None, None, None, 3]
    assert all(field in " ".join(listing["warnings"]) for field in ("living_area", "year_built", "longitude"))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"price": -5}, "price"),
        ({"price": "a lot"}, "price"),
        ({"date": "0202-01-01"}, "date"),
        ({"bedroms": 3}, "bedroms"),
        ({"attributes": {"rooms": [1]}}, "attributes.rooms"),
        ({"id": "2"}, "differs"),
    ],
)
def test_a_bad_listing_is_refused_with_the_cause(http, market, body, cause):
    response = http.put(f"{market}/listings/1", json=body)
    assert (response.status_code, cause in response.json()["detail"]) == (422, True)
    assert http.get(f"{market}/listings/1").status_code == 404


@pytest.mark.parametrize("listing_id", ["007", "12/B 4", "Åsö?#1%", "'; DROP TABLE listings;--"])
def test_an_id_is_text(http, market, listing_id):
    path = f"{market}/listings/{quote(listing_id, safe='')}"
    http.put(path, json={})
    assert http.get(path).json()["id"] == listing_id
    assert (http.delete(path).status_code, http.get(path).status_code) == (204, 404)


def test_paging_skips_and_repeats_nothing_while_listings_come_and_go(http, market):
    for number in range(7):
        http.put(f"{market}/listings/{number}", json={})
    page = http.get(f"{market}/listings", params={"limit": 3}).json()
    assert page["total"] == 7
    seen = [listing["id"] for listing in page["items"]]
    http.delete(f"{market}/listings/0")
    while page["next_cursor"]:
        page = http.get(f"{market}/listings", params={"limit": 2, "cursor": page["next_cursor"]}).json()
        seen += [listing["id"] for listing in page["items"]]
    assert seen == list("0123456")


def test_filters_narrow_the_list(http, market):
    http.put(
        f"{market}/listings/sold",
        json={"price": 100, "date": "2020-01-01", "property_type": "Ödehus", "address": "Åsen 5%"},
    )
    http.put(
        f"{market}/listings/offered",
        json={"list_price": 300, "status": "active", "living_area": 50, "latitude": 1, "longitude": 2},
    )

    def ids(**query):
        return [listing["id"] for listing in http.get(f"{market}/listings", params=query).json()["items"]]

    assert ids(min_price=200) == ids(status=["ACTIVE", "pending"]) == ids(max_living_area=50) == ["offered"]
    assert ids(max_price=100) == ids(property_type="ödehus") == ids(min_date="2020-01-01") == ["sold"]
    assert ids(text="åSEN") == ids(text="%") == ids(text="OLD") == ids(has_location=False) == ["sold"]
    assert ids(text="offer") == ids(has_location=True) == ["offered"]
    assert (ids(has_photos=True), ids(has_photos=False)) == ([], ["sold", "offered"])
    assert http.get(f"{market}/listings", params={"price_max": 1}).status_code == 422
