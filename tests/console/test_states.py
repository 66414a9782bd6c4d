"""Every screen while it waits, when its server fails, and when it has nothing to show."""

from playwright.sync_api import expect

from tests.console.visit import name_of

EMPTY = {
    "search": "This market has no photos",
    "homes": "This market has no homes yet",
    "value": "There is no model yet",
    "studies": "There are no studies yet",
    "label": "The queue is empty",
    "styles": "No styles have been found yet",
    "models": "There is no valuation model yet",
    "plan-models": "There is no floor-plan model yet",
    "jobs": "Nothing has run yet",
}
PROBLEM = {"status": 500, "content_type": "application/problem+json", "json": {"detail": "It broke."}}


def test_each_screen_loads_fails_and_recovers_to_its_empty_state(visit, http, market):
    key = http.post("/v1/keys", json={"name": "a", "role": "write", "markets": [name_of(market)]}).json()["key"]
    visit.failing_requests_expected = True
    visit.sign_in(key)
    held = []
    for screen, empty in EMPTY.items():
        # Loaded anew, so that no answer is in memory.
        visit.open("plan", market)
        visit.page.reload()
        visit.see("They appear once the outline is closed")
        held.clear()
        visit.page.route("**/v1/**", lambda route: held.append(route))
        visit.open(screen, market)
        expect(visit.page.get_by_role("status").filter(has_text="Loading")).to_be_attached()
        visit.page.route("**/v1/**", lambda route: route.fulfill(**PROBLEM))
        visit.check(settled=False)
        for route in held:
            route.fulfill(**PROBLEM)
        expect(visit.page.get_by_role("alert")).to_contain_text("It broke.")
        visit.page.unroute("**/v1/**")
        visit.press(visit.button("Try again"))
        visit.see(empty)
        expect(visit.page.get_by_role("alert")).to_have_count(0)
        visit.check()


def test_an_address_that_leads_nowhere_says_so(visit, market):
    visit.failing_requests_expected = True
    for screen, parameters, text in (
        ("listing", {"id": "gone"}, "no listing"),
        ("study", {"id": "gone"}, "no study"),
        ("constructor", {}, "There is no such screen"),
    ):
        visit.open(screen, market, **parameters)
        visit.see(text)
    visit.open("homes", "other")
    visit.see("This key reaches no market “other”")
    visit.check()
