import io

from PIL import Image, ImageOps
from playwright.sync_api import expect

from tests.console.visit import HOSTILE, about
from tests.pictures import as_files
from tests.waiting import eventually


def test_a_listing_shows_its_facts_rooms_estimate_and_look_alikes(visit, http, town):
    market, homes = town
    home = homes["S0005"]
    asked = []
    visit.page.on("request", lambda request: asked.append(request.url))
    visit.open("listing", market, id=home["id"])
    expect(visit.page.get_by_role("heading", level=1)).to_have_text(home["address"])
    expect(visit.section("Facts")).to_contain_text(f"Living area{home['living_area']:.0f}\xa0m²")

    (valuation,) = http.post(f"{market}/valuations", json={"items": [{"listing_id": home["id"]}]}).json()["items"]
    expect(visit.section("Estimate")).to_contain_text(about(valuation["value"]))
    expect(visit.section("Estimate")).to_contain_text("As of")

    rooms = http.get(f"{market}/rooms/listings/{home['id']}").json()
    cards = visit.section("Room by room").locator(".card")
    expect(cards.get_by_role("heading")).to_have_text([room.replace("_", " ").capitalize() for room in rooms["rooms"]])
    for place, room in enumerate(rooms["rooms"].values()):
        expect(cards.nth(place)).to_contain_text(f"Overall{100 * room['qualities']['overall']:.0f}")
        expect(cards.nth(place).locator(".tag")).to_have_count(len(room["features"]))

    alike = http.post(f"{market}/search", json={"listing_id": home["id"], "limit": 4}).json()["items"]
    expect(visit.section("Similar homes").locator(".card a")).to_have_text([hit["listing"]["address"] for hit in alike])
    visit.check()
    assert sum(url.endswith("/models") for url in asked) == 1

    cover = visit.page.locator(".hero button").first
    cover.press("Enter")
    box = visit.page.get_by_role("dialog", name="Photos")
    expect(box).to_contain_text("1 / 5")
    visit.page.keyboard.press("ArrowRight")
    second = next(photo for photo in home["photos"] if photo["id"] == rooms["gallery"][1])
    expect(box.get_by_role("img", name=second["room"].replace("_", " "))).to_be_in_viewport()
    visit.check()
    visit.page.keyboard.press("Escape")
    expect(box).to_have_count(0)
    expect(cover).to_be_focused()
    eventually(lambda: visit.page.evaluate("history.state") != "lightbox")
    visit.press(cover)
    expect(box).to_be_visible()
    visit.page.go_back()
    expect(box).to_have_count(0)
    expect(cover).to_be_visible()


def test_added_photos_reveal_a_copy_and_listing_text_stays_text(visit, server, http, market, drawn, tmp_path):
    odd_id = "a/b #1?&é"
    facts = {"address": HOSTILE, "status": HOSTILE, "list_price": 1, "attributes": {HOSTILE: HOSTILE}}
    http.put(f"{market}/listings/a%2Fb%20%231%3F%26%C3%A9", json=facts).raise_for_status()
    http.put(f"{market}/listings/original", json={}).raise_for_status()
    original = (drawn.photos / "S0001" / "kitchen.jpg").read_bytes()
    server.result(http.post(f"{market}/listings/original/photos", files=as_files(original)))
    ImageOps.crop(Image.open(io.BytesIO(original)), 20).save(tmp_path / "copy.jpg", quality=90)

    visit.open("homes", market)
    visit.press(visit.page.get_by_role("link", name=HOSTILE))
    expect(visit.page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(visit.section("Facts")).to_contain_text(HOSTILE + HOSTILE)
    expect(visit.section("Facts")).to_contain_text(odd_id)
    visit.see("no valuation model yet")

    visit.choose_files("Add photos", tmp_path / "copy.jpg")
    visit.page.locator(".duplicates").scroll_into_view_if_needed()
    expect(visit.section("Duplicate photos")).to_contain_text("Home originalCropped")
    visit.check()
    assert visit.page.evaluate("window.ran") is None
