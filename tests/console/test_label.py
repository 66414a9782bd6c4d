from playwright.sync_api import expect

from tests.waiting import eventually


def labels(http, market):
    items = http.get(f"{market}/rooms/labels", params={"limit": 1000}).json()["items"]
    return {label["photo_id"]: label["rooms"] or [label["scene"]] for label in items}


def test_rooms_are_confirmed_and_corrected_and_retraining_says_what_changed(visit, http, new_town):
    market, homes = new_town()
    with visit.page.expect_response("**/rooms/queue?*") as answered:
        visit.open("label", market)
    queue = answered.value.json()["items"]
    expect(visit.page.get_by_alt_text("The photo to label")).to_be_visible()
    visit.check()

    # As fast as a practised hand: a slip is undone before its label has been stored.
    for key in ("Enter", "g", "b", "u", "p", "s", "Shift+K", "Shift+D", "Enter", "n"):
        visit.page.keyboard.press(key)
    visit.press(visit.page.get_by_role("button", name="Office"))
    first = queue[0]["scene"] if queue[0]["scene"] in ("floor_plan", "other") else queue[0]["room"]
    given = [[first], ["garage"], ["pool"], None, ["kitchen", "dining_room"], ["floor_plan"], ["office"]]
    expected = {photo["photo_id"]: rooms for photo, rooms in zip(queue, given, strict=False) if rooms}
    eventually(lambda: labels(http, market) == expected)
    visit.see("6 labels so far")

    # The prompts cannot know that this market calls its bedrooms offices.
    items = [
        {"photo_id": photo_id, "rooms": ["office" if room == "bedroom" else room]}
        for home in homes.values()
        for room, photo_id in home["by_room"].items()
    ]
    http.post(f"{market}/rooms/labels", json={"items": items}).raise_for_status()
    with visit.page.expect_response("**/rooms/train") as started:
        visit.press(visit.button("Retrain"))
    lesson = visit.section("What retraining changed")
    expect(lesson).to_contain_text("Rooms Now in use")
    room = http.get(f"/v1/jobs/{started.value.json()['id']}").json()["result"]["room"]
    assert room["accuracy"] > room["accuracy_before"]
    expect(lesson).to_contain_text(f"Right after{room['accuracy']:.0%}")
    visit.check()

    visit.press(visit.page.get_by_role("link", name="Styles"))
    visit.see("No styles have been found yet")
    visit.press(visit.button("Find styles"))
    visit.field("Name of Kitchen style 1").fill("white shaker")
    visit.page.keyboard.press("Enter")
    expect(visit.page.get_by_role("heading", name="white shaker")).to_be_visible()
    clusters = http.get(f"{market}/rooms/clusters").json()["items"]
    assert [(cluster["room"], cluster["name"]) for cluster in clusters if cluster["name"]] == [
        ("kitchen", "white shaker")
    ]
    visit.check()


def test_a_label_that_is_not_stored_waits_and_the_queue_refills(visit, http, town):
    visit.failing_requests_expected = True
    visit.page.route("**/rooms/labels", lambda route: route.abort())
    with visit.page.expect_response("**/rooms/queue?*") as answered:
        visit.open("label", town[0])
    queue = answered.value.json()["items"]
    caption = visit.page.locator("figcaption")
    expect(caption).to_be_visible()
    visit.page.keyboard.press("k")
    expect(visit.page.get_by_role("alert")).to_contain_text("Not stored yet: 1 change")
    expect(caption).to_have_text(f"Home {queue[1]['listing_id']}")
    visit.page.unroute("**/rooms/labels")
    visit.press(visit.button("Try again"))
    eventually(lambda: labels(http, town[0]) == {queue[0]["photo_id"]: ["kitchen"]})
    visit.press(visit.page.get_by_role("button", name="Undo"))
    eventually(lambda: labels(http, town[0]) == {})
    expect(visit.page.locator("main")).to_be_focused()

    with visit.page.expect_response("**/rooms/queue?*") as answered:
        for _ in queue:
            visit.page.keyboard.press("s")
    skipped = {photo["photo_id"] for photo in queue}
    following = next(photo for photo in answered.value.json()["items"] if photo["photo_id"] not in skipped)
    expect(caption).to_have_text(f"Home {following['listing_id']}")
