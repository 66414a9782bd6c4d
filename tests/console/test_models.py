import pytest
from playwright.sync_api import expect

from fanlight.cli.sample.flats import generate_flats
from tests.console.visit import name_of
from tests.plans import as_lines


@pytest.fixture
def sold(server, market, drawn):
    server.result(server.http.post(f"{market}/imports", files={"table": ("a.csv", drawn.table.read_bytes())}))
    return market


def test_a_model_is_trained_read_rolled_back_and_activated(visit, server, http, sold):
    def active():
        return http.get(f"{sold}/models/active").json()

    server.result(http.post(f"{sold}/models", json={"kind": "ridge"}))
    visit.open("models", sold)
    visit.press(visit.button("Train a model"))
    visit.see("How version 2 performs")
    visit.see(f"Median error{active()['accuracy']['mdape']:.1%}")
    for plot in ("Estimates against the prices", "What matters most", "The price index goes from"):
        expect(visit.page.get_by_role("img", name=plot).locator("canvas")).to_be_visible()
    visit.check()
    visit.press(visit.button("Full report"))
    expect(visit.page.frame_locator("iframe").get_by_role("img").first).to_be_visible()
    visit.press(visit.button("Close"))

    for button, version in (("Roll back", 1), ("Activate", 2)):
        visit.press(visit.button(button))
        expect(visit.page.get_by_role("row", name=f"Version {version}")).to_contain_text("Active")
        assert active()["version"] == version


def test_a_running_job_is_listed_and_cancelled(visit, http, market, tmp_path):
    (tmp_path / "plans.jsonl").write_bytes(as_lines(generate_flats(1000)))
    visit.sign_in(
        http.post("/v1/keys", json={"name": "a", "role": "write", "markets": [name_of(market)]}).json()["key"]
    )
    visit.open("plan-models", market)
    visit.choose_files("Train on plans", tmp_path / "plans.jsonl")
    expect(visit.page.get_by_role("progressbar")).to_be_visible()
    visit.choose_in_menu("Jobs")
    entry = visit.page.get_by_role("listitem").filter(has_text="Train a floor-plan model")
    visit.press(entry.get_by_role("button", name="Cancel"))
    expect(entry).to_contain_text("Cancelled")
    assert [job["state"] for job in http.get("/v1/jobs", params={"market": name_of(market)}).json()["items"]] == [
        "cancelled"
    ]
    visit.check()
