import threading
from contextlib import closing
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from benchmarks.harness import serve
from tests.console.visit import HOSTILE, Visit, about
from tests.pictures import picture
from tests.waiting import eventually


def test_comparables_are_pinned_excluded_and_adjusted_and_the_report_prints(visit, http, town):
    market, _ = town
    request = {"listing_id": "S0005"}

    def analysis():
        """The API's answer to the choices so far, once the screen shows it."""
        cma = http.post(f"{market}/cma", json=request).raise_for_status().json()
        sales = cma["comparables"]
        expect(grid.locator("thead a")).to_have_text([sale["facts"]["address"] for sale in sales])
        adjusted = grid.get_by_role("row", name="Adjusted price").get_by_role("cell")
        expect(adjusted).to_have_text(["", *(f"${sale['adjusted_price']:,.0f}" for sale in sales)])
        expect(visit.page.get_by_text("After adjustment")).to_contain_text(about(cma["value"]))
        pins = visit.page.get_by_label("Map of the comparables").locator(".map-pin")
        expect(pins).to_have_text(["This home", *(str(number) for number in range(1, len(sales) + 1))])
        return cma

    def act(action, place):
        visit.press(grid.get_by_title(action).nth(place))
        return cma["comparables"][place]["listing_id"]

    visit.open("listing", market, id="S0005")
    visit.press(visit.page.get_by_role("link", name="See why"))
    grid = visit.page.get_by_label("Comparables side by side")
    cma = analysis()
    own = cma["model_valuation"]
    for amount in ("value", "low", "high"):
        expect(visit.section("Estimate")).to_contain_text(about(own[amount]))
    largest = f"${abs(own['contributions'][1]['amount']):,.0f}"
    expect(visit.section("What drives it").get_by_role("img", name=largest).locator("canvas")).to_be_visible()

    visit.field("Add a sale by its listing id").fill("S0007")
    visit.page.keyboard.press("Enter")
    request["pin"] = ["S0007"]
    cma = analysis()
    kitchens = grid.get_by_role("row", name="Kitchen")
    for whose in ("this home", "comparable 1"):
        expect(kitchens.get_by_role("button", name=f"Kitchen of {whose}")).to_be_visible()
    visit.check()

    request["exclude"] = [act("Exclude", 1)]
    cma = analysis()

    assert visit.page.evaluate("document.activeElement.tagName") != "BODY"
    request["pin"] += [act("Pin", 3)]
    cma = analysis()
    expect(grid.get_by_role("button", pressed=True)).to_have_count(2)
    adjusted = act("Adjust", 2)
    visit.field("A reason of your own").fill(HOSTILE)
    visit.field("Its amount").fill("−$12,000")
    visit.field("Weight, %").fill("40")
    visit.check()
    visit.press(visit.button("Apply"))
    request |= {"adjustments": {adjusted: {HOSTILE: -12_000}}, "weights": {adjusted: 0.4}}
    analysis()
    visit.page.reload()
    cma = analysis()
    expect(grid.get_by_role("row", name=HOSTILE)).to_contain_text("−$12,000 Yours")

    visit.press(visit.button("Report"))
    visit.field("Prepared for").fill(HOSTILE)
    # Straight from the field, so the press comes before the page that has those words.
    with visit.page.expect_download() as download:
        visit.press(visit.button("Download"))
    saved = download.value.path().read_text()
    assert about(cma["value"]) in saved
    assert "for &lt;img" in saved
    report = visit.page.frame_locator("iframe")
    expect(report.locator("body")).to_contain_text(f"for {HOSTILE}")
    expect(report.locator(".conclusion")).to_contain_text(about(cma["value"]))
    expect(report.locator(".conclusion")).to_have_css("background-color", "rgb(23, 86, 107)")
    visit.check()
    frame = visit.page.locator("iframe")
    frame.evaluate("frame => frame.contentWindow.addEventListener('beforeprint', () => { window.printed = true })")
    visit.press(visit.button("Print"))
    eventually(lambda: visit.page.evaluate("window.printed"))

    assert visit.page.evaluate("window.ran") is None

    report.locator("h1").click()
    visit.page.keyboard.press("Escape")
    visit.press(visit.page.get_by_role("button", name="Bring back"))
    del request["exclude"]
    analysis()


def test_a_described_home_is_valued_and_an_impossible_one_is_explained(visit, http, town):
    market, _ = town
    visit.open("value", market)
    visit.field("Living area, m²").fill("120")
    visit.field("Postal code").fill("1020")
    visit.press(visit.page.get_by_text("More facts"))
    visit.field("Garage").fill("yes")
    visit.check()
    visit.press(visit.button("Value this home"))
    facts = {"living_area": 120, "postal_code": "1020", "attributes": {"garage": True}}
    (valuation,) = http.post(f"{market}/valuations", json={"items": [{"property": facts}]}).json()["items"]
    expect(visit.section("Estimate")).to_contain_text(about(valuation["value"]))
    visit.check()

    visit.failing_requests_expected = True
    visit.press(visit.page.get_by_role("link", name="Change the facts"))
    expect(visit.field("Postal code")).to_have_value("1020")
    visit.field("Living area, m²").fill("9000")
    visit.page.keyboard.press("Enter")
    expect(visit.page.get_by_role("alert")).to_contain_text("living")


def test_map_tiles_come_from_the_server_that_the_setting_names(browser, tmp_path):
    class Tiles(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return str(tmp_path / "tile.png")

    (tmp_path / "tile.png").write_bytes(picture(1, (256, 256), "PNG"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as tiles:
        threading.Thread(target=tiles.serve_forever, daemon=True).start()
        host = f"http://127.0.0.1:{tiles.server_port}"
        settings = {"FANLIGHT_MAP_TILES": host + "/{z}/{x}/{y}.png", "FANLIGHT_MAP_ATTRIBUTION": HOSTILE}
        with (
            serve(only=["listings"], settings=settings) as server,
            closing(Visit(browser, "desktop", server.url)) as visit,
        ):
            server.http.put("/v1/markets/m", json={"currency": "EUR", "area_unit": "m2"}).raise_for_status()
            server.http.put("/v1/markets/m/listings/1", json={"latitude": 45, "longitude": -30}).raise_for_status()
            visit.allowed_hosts.append(host)
            visit.open("search", "m")
            visit.press(visit.page.get_by_role("button", name="Anywhere"))
            expect(visit.page.locator(f".leaflet-tile-loaded[src^='{host}/15/']").first).to_be_visible()
            visit.see(HOSTILE)
        tiles.shutdown()


def test_no_slip_loses_a_brokers_adjustments(visit, town):
    visit.failing_requests_expected = True
    visit.open("value", town[0], id="S0005")
    grid = visit.page.get_by_label("Comparables side by side")
    for reason in ("Roof", "Pool"):
        visit.press(grid.get_by_title("Adjust").first)
        visit.field("A reason of your own").fill(reason)
        visit.field("Its amount").fill("5000")
        visit.press(visit.button("Apply"))
    own = grid.get_by_text("+$5,000 Yours")
    expect(own).to_have_count(2)

    visit.field("Add a sale by its listing id").fill("mistyped")
    visit.page.keyboard.press("Enter")
    expect(visit.page.get_by_role("alert")).to_contain_text("mistyped")
    expect(own).to_have_count(2)
    visit.press(grid.get_by_title("Exclude").first)
    expect(own).to_have_count(0)
    visit.press(visit.page.get_by_role("button", name="Bring back"))
    expect(own).to_have_count(2)
