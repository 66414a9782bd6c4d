import numpy as np
import polars as pl
import pytest
import shapely

from fanlight.cli.sample.flats import generate_flats
from tests.plans import as_lines, start_training

FLATS = generate_flats(360, seed=2)
SOLD, LATER = FLATS[:300], FLATS[300:]
NOISE = np.random.default_rng(0).lognormal(0, 0.03, len(FLATS))


def area(flat):
    return shapely.from_wkt(flat["outline"]).area


def worth(flat):
    return 5000 * area(flat) * (1.3 if flat["targets"]["has_loggia"] else 1)


@pytest.fixture(scope="module")
def train(server):
    def run(market, rows=None, **options):
        if rows:
            table = pl.DataFrame(rows).with_row_index("id").write_csv()
            server.result(server.http.post(f"{market}/imports", files={"table": ("sales.csv", table)}))
        return server.result(server.http.post(f"{market}/models", json={"kind": "ridge"} | options))

    return run


def value(http, market, items, **options):
    return http.post(f"{market}/valuations", json={"items": items, **options}).raise_for_status().json()["items"]


def described(flats):
    return [{"property": {"outline": flat["outline"]}} for flat in flats]


def train_on_plans(server, market, seed):
    wanted = ("number_of_rooms", "has_loggia", "largest_room_noise")
    plans = [
        {"outline": flat["outline"], "targets": {name: flat["targets"][name] for name in wanted}}
        for flat in generate_flats(400, seed)
    ]
    return server.result(start_training(server.http, as_lines(plans), market=market.rpartition("/")[2]))["model_id"]


@pytest.fixture(scope="module")
def outlined(server, new_market, train):
    """A market whose sales have an outline and nothing else, its model before any floor-plan model, and that one."""
    market = new_market()
    sales = [
        {"price": round(worth(flat) * noise), "outline": flat["outline"]}
        for flat, noise in zip(SOLD, NOISE, strict=False)
    ]
    before = train(market, [*sales, {"price": 400_000, "outline": "POLYGON ((0 0, 9 9, 9 0, 0 9, 0 0))"}])
    plans = train_on_plans(server, market, seed=0)
    train(market)
    return market, before, plans


def test_predicted_attributes_improve_values(http, outlined):
    market, before, plans = outlined
    errors = [
        np.median([abs(item["value"] / worth(flat) - 1) for item, flat in zip(items, LATER, strict=True)])
        for items in (value(http, market, described(LATER), model_id=model) for model in (before["model_id"], None))
    ]
    assert errors[1] < 0.03 < 0.05 < errors[0]
    assert "crosses itself" in before["notes"][-2]
    assert "Train a floor-plan model" in before["notes"][-1]
    assert http.get(f"{market}/models/active").json()["floorplan_model_id"] == plans
    columns = http.get(f"{market}/models/active/report").json()["data"]["columns"]
    assert columns == ["living_area", "outline.number_of_rooms", "outline.has_loggia"]


def test_a_listing_added_later_is_valued_as_its_description_is_and_explained(http, outlined):
    market, flat = outlined[0], next(flat for flat in LATER if flat["targets"]["has_loggia"])
    http.put(f"{market}/listings/new", json={"outline": flat["outline"]}).raise_for_status()
    stored, unstored = value(http, market, [{"listing_id": "new"}, *described([flat])])
    assert stored == unstored | {"listing_id": "new"}
    assert next(line for line in stored["contributions"] if line["name"] == "outline.has_loggia")["amount"] > 0
    assert stored["warnings"] == [f"living_area is unknown, so it is taken from the outline: {round(area(flat), 1):g}."]
    for sale in stored["comparables"]:
        assert sale["facts"].keys() == {"living_area", "outline.number_of_rooms", "outline.has_loggia"}
    assert value(http, market, described(SOLD[:1]))[0]["own_sale_excluded"]


def test_an_outline_that_the_floor_plan_model_finds_unusual_is_valued_with_its_warning(http, outlined):
    flats = [{"outline": "POLYGON ((0 0, 40 0, 0 4, 0 0))"}, *({"outline": flat["outline"]} for flat in LATER)]
    predicted = http.post("/v1/floorplans/predict", json={"model_id": outlined[2], "items": flats}).json()["items"]
    valued = value(http, outlined[0], described(flats), explain=False)
    warned = [[text for text in item["warnings"] if "is unusual" in text] for item in valued]
    assert list(map(bool, warned)) == [item["unusual"] for item in predicted]
    assert warned[0][0].endswith("No training plan is like this outline in size and shape.")


def test_a_bad_outline_is_named_and_not_used(http, outlined):
    homes = [
        {"outline": "POLYGON ((0 0, 9000 0, 9000 7000, 0 7000, 0 0))"} | more for more in ({"living_area": 63}, {})
    ]
    valued, refused = value(http, outlined[0], [{"property": home} for home in homes])
    assert "millimetres" in valued["warnings"][0]
    assert "millimetres" in refused["error"]["detail"]


def test_an_outline_in_feet_that_belies_the_living_area_is_not_used(http, outlined):
    homes = [{"living_area": 77, "outline": shapely.box(0, 0, 36, 23).wkt}, {"living_area": 77}]
    drawn, bare = value(http, outlined[0], [{"property": home} for home in homes])
    assert drawn["value"] == bare["value"]
    assert "It covers 828 m², and the living area is 77 m²" in drawn["warnings"][0]


@pytest.mark.parametrize("scale", [1, 1 / 0.3048], ids=["metres", "feet"])
def test_an_outline_stands_in_for_size_and_rooms_where_the_sales_have_none(http, outlined, new_market, train, scale):
    market, feet = new_market(area_unit="sqft"), 1 / 0.3048**2
    sales = [
        {
            "price": round(5000 * area(flat) * noise),
            "living_area": round(area(flat) * feet),
            "rooms": flat["targets"]["number_of_rooms"],
        }
        for flat, noise in zip(SOLD, NOISE, strict=False)
    ]
    train(market, sales, floorplan_model_id=outlined[2])
    (item,) = value(http, market, [{"property": {"outline": shapely.box(0, 0, 10 * scale, 7.8 * scale).wkt}}])
    assert item["value"] == pytest.approx(5000 * 78, rel=0.02)
    assert [warning.rpartition(": ")[2] for warning in item["warnings"]] == ["839.6.", "3."]


def test_no_later_floor_plan_model_moves_a_value(server, http, outlined):
    market, _, plans = outlined
    items = [{"listing_id": "7"}, *described(LATER)]
    before = value(http, market, items)
    train_on_plans(server, market, seed=5)
    http.delete(f"/v1/floorplans/models/{plans}").raise_for_status()
    assert value(http, market, items) == before
    assert http.post(f"{market}/models", json={"floorplan_model_id": plans}).status_code == 404
