import io
import json

import ezdxf
import pytest
from playwright.sync_api import expect

from fanlight.cli.sample.flats import generate_flats
from tests.console.visit import name_of
from tests.plans import as_lines, start_training

SQUARE = [[0, 0], [8, 0], [8, 8], [0, 8], [0, 0]]
HOLE = [[2, 2], [4, 2], [4, 4], [2, 4], [2, 2]]


@pytest.fixture(scope="module")
def planned(server, new_market):
    """A market with two versions of one model."""
    market = new_market()
    for _ in range(2):
        server.result(
            start_training(server.http, as_lines(generate_flats(200)), market=name_of(market), synthetic=True)
        )
    return market


def centre(target):
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_an_outline_is_drawn_dragged_and_marked_and_predictions_follow(visit, http, planned):
    page = visit.page
    predictions = visit.section("Predictions")

    def follows(outline, **known):
        request = {"market": name_of(planned), "items": [{"outline": outline, **known}]}
        (answer,) = http.post("/v1/floorplans/predict", json=request).json()["items"]
        rooms, noise = answer["attributes"]["number_of_rooms"], answer["attributes"]["largest_room_noise"]
        expect(predictions).to_contain_text(f"{answer['area']:.1f} m²")
        expect(predictions).to_contain_text(f"{rooms['probabilities'][str(rooms['value'])]:.0%}")
        expect(predictions).to_contain_text(f"{noise['low']:.0f}\xa0dBA to {noise['high']:.0f}\xa0dBA")

    visit.open("plan", planned)
    board = page.get_by_label("The outline", exact=True)
    board.scroll_into_view_if_needed()
    visit.check()
    origin = {name: float(page.locator("#metre").get_attribute(name)) for name in ("x", "y", "width")}
    for x, y in ([0, 0], [10, 0], [10, 7], [0, 7], [0, 0]):
        position = {"x": origin["x"] + x * origin["width"], "y": origin["y"] - y * origin["width"]}
        (board.tap if visit.phone else board.click)(position=position)
    follows([[0, 0], [10, 0], [10, 7], [0, 7]])

    corner = page.get_by_role("button", name="Corner 3")
    corner.scroll_into_view_if_needed()
    metre = float(page.locator("#metre").get_attribute("width"))
    x, y = centre(corner)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 2 * metre, y + metre, steps=5)
    page.mouse.up()
    follows([[0, 0], [10, 0], [8, 6], [0, 7]])
    corner.press("Shift+ArrowUp")
    outline = [[0, 0], [10, 0], [8, 7], [0, 7]]
    follows(outline)

    with page.expect_request(lambda request: '"floor":3' in (request.post_data or "")) as asked:
        visit.press(page.get_by_role("switch", name="Wall 1"))
        page.get_by_role("switch", name="Wall 4").press("Space")
        page.get_by_label("North is").select_option(label="Right")
        visit.field("Floor").fill("3")
        visit.field("Floor").press("Enter")
    known = {"outer_walls": [True, False, False, True], "north": 90, "floor": 3}
    assert asked.value.post_data_json["items"] == [{"outline": [outline], **known}]
    follows(outline, **known)
    visit.check()

    page.reload()
    follows(outline, **known)
    corner.focus()
    visit.press(visit.button("Add a corner after it"))
    expect(page.get_by_role("switch")).to_have_count(5)
    visit.press(visit.button("Undo"))
    expect(page.get_by_role("switch")).to_have_count(4)
    for _ in range(9):
        corner.press("Shift+ArrowDown")
    expect(predictions.get_by_role("alert")).to_contain_text("cross")


def test_an_outline_is_dropped_in_each_form(visit, planned):
    drawing, dxf = ezdxf.new(units=ezdxf.units.MM), io.StringIO()
    drawing.modelspace().add_lwpolyline([(0, 0), (9000, 0), (9000, 7000), (0, 7000)], close=True)
    drawing.write(dxf)
    feature = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [SQUARE, HOLE]}}
    visit.open("plan", planned)
    board = visit.page.get_by_label("The outline", exact=True)
    for name, content, shown in (
        ("flat.DXF", dxf.getvalue(), "63.0 m²"),
        ("flat.geojson", json.dumps({"type": "FeatureCollection", "features": [feature]}), "60.0 m²"),
        ("flat.json", json.dumps(SQUARE), "64.0 m²"),
        ("line.wkt", "LINESTRING (0 0, 9 0, 9 9)", "This is not one outline"),
        ("flat.wkt", "POLYGON ((0 0, 1100 0, 1100 700, 0 700, 0 0))", "centimetres"),
    ):
        visit.send_files("drop", board, {name: content.encode()})
        visit.see(shown)
    visit.page.get_by_label("The file’s unit").select_option("cm")
    visit.see("77.0 m²")
    visit.check()


def test_a_floor_plan_model_shows_its_skill_and_its_report(visit, planned):
    visit.open("plan-models", planned)
    expect(visit.page.get_by_role("img", name="Skill. Rooms")).to_be_visible()
    visit.check()
    visit.press(visit.button("Full report"))
    expect(visit.page.frame_locator("iframe").get_by_role("img").first).to_be_visible()


def test_another_floor_plan_model_is_activated(visit, http, planned):
    def versions():
        return http.get("/v1/floorplans/models", params={"market": name_of(planned)}).json()["items"]

    (waiting,) = (model["version"] for model in versions() if not model["active"])
    row = visit.page.get_by_role("row", name=f"Version {waiting}")
    # A key of all markets would see the models of none too.
    key = http.post("/v1/keys", json={"name": "a", "role": "write", "markets": [name_of(planned)]}).json()["key"]
    visit.sign_in(key)
    visit.open("plan-models", planned)
    visit.press(row.get_by_role("button", name="Activate"))
    expect(row).to_contain_text("Active")
    visit.see(f"How version {waiting} performs")
    assert [model["version"] for model in versions() if model["active"]] == [waiting]
