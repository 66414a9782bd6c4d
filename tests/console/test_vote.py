"""A study's owner, and the page behind a judge's link."""

from functools import partial

from playwright.sync_api import expect

from tests.console.visit import HOSTILE, name_of
from tests.waiting import eventually


def test_an_owner_starts_a_study_a_judge_votes_and_the_ranking_follows(visit, http, town):
    market, page = town[0], visit.page
    visit.open("studies", market)
    visit.press(visit.button("New study"))
    for label, text in (
        ("Name", "Baths"),
        ("Question", HOSTILE),
        ("Photos, at most", "5"),
        ("Votes for each judge", "4"),
    ):
        visit.field(label).fill(text)
    page.get_by_label("Room").select_option("bathroom")
    visit.check()
    visit.press(visit.button("Create"))
    visit.see("Nobody has voted yet")
    owners_page = page.url
    study = f"/v1/studies/{http.get('/v1/studies', params={'market': name_of(market)}).json()['items'][0]['id']}"
    visit.field("A judge’s name").fill("judge/1")
    visit.press(visit.button("Invite"))
    link = visit.field("Link").input_value()
    visit.check()

    visit.press(visit.button("Close"))
    visit.field("A judge’s name").fill("judge/1")
    visit.press(visit.button("Invite"))
    expect(page.get_by_role("alert")).to_contain_text("already has a link")

    page.goto(link)
    expect(page.get_by_role("heading")).to_have_text(HOSTILE)
    expect(page.get_by_role("img")).to_have_count(2)
    assert page.url == f"{visit.url}/vote"
    assert all(image.bounding_box()["width"] > 0.45 * visit.width for image in page.get_by_role("img").all())
    # The pair after this one is already there, with its photos.
    eventually(
        lambda: page.evaluate("performance.getEntries().filter(({name}) => name.endsWith('/image')).length") == 4
    )
    visit.check()
    second = page.get_by_alt_text("The second photo")
    for act, count in (
        (partial(page.keyboard.press, "ArrowLeft"), "1 of 4"),
        (second.tap if visit.phone else partial(second.dblclick, delay=200), "2 of 4"),
        (partial(page.keyboard.press, "u"), "1 of 4"),
        (partial(visit.press, page.get_by_role("button", name="About equal")), "2 of 4"),
        (page.reload, "2 of 4"),
        (partial(page.keyboard.press, "ArrowRight"), "3 of 4"),
        (partial(page.keyboard.press, "ArrowLeft"), "4 of 4"),
    ):
        act()
        visit.see(count)
    visit.see("Thank you")
    visit.check()
    votes = http.get(f"{study}/votes").json()["items"]
    assert [vote["winner"] for vote in votes if not vote["undone"]] == ["left", "draw", "right", "left"]
    assert (votes[1]["left"], votes[1]["right"]) == (votes[2]["left"], votes[2]["right"])

    page.goto(owners_page)
    scores = http.get(f"{study}/scores").json()
    ranks = [f"{item['score']:.2f} ± {1.96 * item['stderr']:.2f}".lstrip("-") for item in scores["items"]]
    expect(visit.section("Ranking").locator(".card")).to_contain_text(ranks)
    visit.see(f"Reliability{scores['reliability']:.2f}")
    expect(page.get_by_role("row", name="judge/1").get_by_role("cell").first).to_have_text("4")
    visit.check()
    visit.press(visit.button("Leave out"))
    visit.see("Votes counted0")
    visit.press(visit.button("Revoke link"))
    expect(visit.button("Make link")).to_be_visible()

    visit.failing_requests_expected = True
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("no longer valid")
    visit.check()
