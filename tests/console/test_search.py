"""Finding homes, online and off."""

import re
from contextlib import closing
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from benchmarks.harness import serve
from tests.console.visit import Visit
from tests.waiting import eventually

WISH = "a modern kitchen"
PHOTOS_SHOWN = "[...document.querySelectorAll('.card img')].filter(image => image.naturalWidth).length"
SHELVED = """async () => {
    const [{ name }] = await indexedDB.databases();
    const answer = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result) });
    return answer((await answer(indexedDB.open(name))).transaction("shelf").objectStore("shelf").count());
}"""
CACHED = """async () => {
    const requests = await Promise.all((await caches.keys()).map(async (name) => (await caches.open(name)).keys()));
    return requests.flat().map(({ url }) => url);
}"""


def shown(visit):
    links = visit.page.locator(".card a").evaluate_all("links => links.map(link => link.hash)")
    return [parse_qs(link.partition("?")[2])["id"][0] for link in links]


def wait_for_homes(visit, answer):
    """The screen comes to show the homes of this answer of the API, in its order."""
    ids = [hit.get("listing_id") or hit["id"] for hit in answer.raise_for_status().json()["items"]]
    assert ids
    eventually(lambda: shown(visit) == ids)
    return answer.json()["items"]


def unfold(visit):
    if visit.phone:
        visit.press(visit.page.get_by_role("button", name="Budget and location"))


def test_a_description_is_narrowed_by_budget_place_and_taste(visit, http, town):
    market, _ = town
    visit.open("search", market)
    visit.see("Some of this market’s homes")
    visit.check()
    visit.field("Description").fill(WISH)
    visit.page.keyboard.press("Enter")
    query = {"text": WISH}
    assert len(wait_for_homes(visit, http.post(f"{market}/search", json=query))) == 12
    expect(visit.page.locator(".card").first.get_by_role("img", name="Kitchen")).to_be_visible()
    visit.check()
    visit.press(visit.button("Show more"))
    expect(visit.page.locator(".card")).to_have_count(24)

    unfold(visit)
    visit.field("Highest price, USD").fill("450000")
    visit.page.keyboard.press("Enter")
    query["filter"] = {"price": {"max": 450_000}}
    wait_for_homes(visit, http.post(f"{market}/search", json=query))

    visit.press(visit.page.get_by_role("button", name="Anywhere"))
    visit.check()
    visit.page.get_by_label("Map of the market").press("ArrowRight")
    visit.page.get_by_label("Within").select_option(label="2\xa0km")
    with visit.page.expect_request("**/search") as asked:
        visit.press(visit.button("Use this place"))
    near = query["filter"]["near"] = asked.value.post_data_json["filter"]["near"]
    assert (round(near["latitude"], 1), round(near["longitude"], 1), near["radius_km"]) == (45, -30, 2)
    hits = wait_for_homes(visit, http.post(f"{market}/search", json=query))

    for side, text in (("like", "More like this"), ("unlike", "Less like this")):
        query[side] = [hits[1]["photo_id"]]
        visit.press(visit.button(text).nth(1))
        before, hits = hits, wait_for_homes(visit, http.post(f"{market}/search", json=query))
    visit.check()
    visit.page.go_back()
    eventually(lambda: shown(visit) == [hit["listing_id"] for hit in before])
    visit.press(visit.button("Remove: More like this"))
    wait_for_homes(visit, http.post(f"{market}/search", json=query | {"like": [], "unlike": []}))

    visit.field("Postal codes").fill("nowhere")
    visit.page.keyboard.press("Enter")
    visit.see("No home matches")


def test_a_photo_is_uploaded_pasted_dropped_or_taken(visit, town, drawn):
    market, homes = town
    photos = {home: drawn.photos / home / "kitchen.jpg" for home in homes}
    ways = [
        lambda path: visit.choose_files("Photo", path),
        lambda path: visit.send_files("paste", visit.page.locator("main"), {"image.jpg": path.read_bytes()}),
        lambda path: visit.send_files("drop", visit.field("Description"), {"a.jpg": path.read_bytes()}),
        *([lambda path: visit.choose_files("Camera", path)] if visit.phone else []),
    ]
    visit.open("search", market)
    for way, (home, path) in zip(ways, photos.items(), strict=False):
        way(path)
        expect(visit.page.locator(".card a").first).to_have_attribute("href", re.compile(f"id={home}$"))
        visit.see("12 homes, by their kitchen")
    visit.check()

    visit.failing_requests_expected = True
    visit.send_files("paste", visit.page.locator("main"), {"notes.jpg": b"not a photo"})
    expect(visit.page.get_by_role("alert")).to_contain_text(re.compile("photo|image"))


def test_homes_are_found_by_address_and_budget(visit, http, town):
    market, _ = town
    visit.open("homes", market)
    visit.field("Address or id").fill("QUAY")
    unfold(visit)
    visit.field("Bedrooms, at least").fill("3")
    visit.press(visit.button("Find"))
    homes = wait_for_homes(visit, http.get(f"{market}/listings", params={"text": "quay", "min_bedrooms": 3}))
    assert all("Quay" in home["address"] and home["bedrooms"] >= 3 for home in homes)
    visit.check()


def test_the_latest_recommendations_stay_offline_until_signing_out(browser, device, server, town):
    with closing(Visit(browser, device, server.url, service_workers="allow")) as visit:
        visit.open("search", town[0], text=WISH)
        expect(visit.page.locator(".card a")).to_have_count(12)
        names = visit.page.locator(".card a").all_inner_texts()
        eventually(lambda: visit.page.evaluate(SHELVED))
        visit.page.evaluate("navigator.serviceWorker.ready")

        visit.failing_requests_expected = True
        visit.context.set_offline(True)
        visit.page.reload()
        visit.see(f"For “{WISH}”")
        expect(visit.page.locator(".card")).to_contain_text(names)
        eventually(lambda: visit.page.evaluate(PHOTOS_SHOWN) == 12)
        visit.check()

        visit.context.set_offline(False)
        visit.see("Closest matches")
        visit.context.set_offline(True)
        visit.page.reload()
        with visit.page.expect_event("load"):
            visit.press(visit.button("Sign out"))
        expect(visit.field("Key")).to_be_visible()
        assert (visit.page.evaluate(SHELVED), visit.page.evaluate("localStorage.length")) == (0, 0)
        assert [url for url in visit.page.evaluate(CACHED) if "/v1/" in url] == []
        assert WISH.split()[-1] not in visit.page.url


def test_the_console_can_be_installed_and_opens_once_its_server_has_gone(browser):
    with serve(only=["listings"]) as server, closing(Visit(browser, "phone", server.url, "allow")) as visit:
        visit.sign_in()
        visit.page.evaluate("navigator.serviceWorker.ready")
        answer = visit.context.new_cdp_session(visit.page).send("Page.getInstallabilityErrors")
        # A test's browser is always incognito.
        assert {error["errorId"] for error in answer["installabilityErrors"]} <= {"in-incognito"}

        def fonts():
            return {
                url.rpartition("/")[2].partition("-wght")[0] for url in visit.page.evaluate(CACHED) if "woff" in url
            }

        visit.page.reload()  # which puts the page under the worker
        assert fonts() == {"inter-latin", "newsreader-latin"}
        visit.field("Name").fill("Москва")
        eventually(lambda: "inter-cyrillic" in fonts())

        visit.failing_requests_expected = True
        server.process.terminate()
        server.process.wait()
        visit.page.reload()
        visit.see("Nothing is kept on this device")
        visit.check()


@pytest.mark.parametrize(
    ("locale", "read", "refused"),
    [
        (
            "en-US",
            {"450,000": 450_000, "$ 1,250,000.50": 1_250_000.5, "12,00,000": 1_200_000},
            ["450.000", "-5", "1,2,3"],
        ),
        ("de-DE", {"450.000": 450_000, "1 250 000,50 €": 1_250_000.5, "99.5": 99.5}, ["450,000", "viel"]),
    ],
)
def test_a_budget_is_read_as_its_reader_writes_it_or_refused(browser, server, town, locale, read, refused):
    with closing(Visit(browser, "desktop", server.url, locale=locale)) as visit:
        visit.open("search", town[0])
        budget = visit.field("Highest price, USD")
        for typed, amount in read.items():
            budget.fill(typed)
            with visit.page.expect_request(f"**/listings?max_price={amount}&*"):
                budget.press("Enter")
        for typed in refused:
            budget.fill(typed)
            assert budget.evaluate("field => field.validationMessage")


def test_back_returns_to_the_same_place_in_a_list(visit, town):
    visit.open("homes", town[0])
    visit.press(visit.button("Show more"))
    home = visit.page.locator(".card a").nth(40)
    home.scroll_into_view_if_needed()
    visit.press(home)
    visit.see("Facts")
    assert visit.page.evaluate("scrollY") == 0
    visit.page.go_back()
    expect(home).to_be_in_viewport()
