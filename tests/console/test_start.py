"""Signing in and out, and the first import."""

import csv
import os
import pty
import re
import secrets
import subprocess
import sys
from contextlib import closing
from itertools import islice

import pytest
from playwright.sync_api import expect

from tests.console.visit import Visit, name_of
from tests.pictures import picture, zipped

TABLE = """Ref;Amount paid;date;Notes;living_area
a;100000;01/02/2024;quiet;80
b;cheap;03/04/2024;=1+1;90
c;300000;05/06/2024;;100
"""


def new_key(http, role, markets=None):
    return http.post("/v1/keys", json={"name": "console", "role": role, "markets": markets}).json()


@pytest.mark.parametrize("settings", [{}, {"FANLIGHT_API_KEY": "the-operators-own-key"}], ids=["made", "given"])
def test_the_link_in_a_terminal_signs_in_and_its_key_stays_nowhere(browser, tmp_path, settings):
    command = [sys.executable, "-m", "fanlight.cli", "serve", "--only", "listings", "--port", "0"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FANLIGHT_")}
    environment |= settings | {"FANLIGHT_DATA_DIR": str(tmp_path / "data"), "XDG_STATE_HOME": str(tmp_path)}
    ours, terminal = pty.openpty()
    with (
        os.fdopen(ours) as screen,
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=terminal, stderr=log) as server,
    ):
        os.close(terminal)
        try:
            printed = "".join(islice(screen, 4))
            link, url, key = re.search(r"Console: +((\S+)/#key=(\S+))", printed).groups()
            with closing(Visit(browser, "desktop", url)) as visit:
                visit.page.goto(link)
                visit.see("Welcome to Fanlight")
                assert key not in visit.page.url
                visit.page.reload()
                visit.see("Welcome to Fanlight")
                visit.page.go_back()
                assert key not in visit.page.url
        finally:
            server.terminate()
    assert "the-operators-own-key" not in printed
    assert "/v1/markets" in (tmp_path / "log").read_text()
    assert key not in (tmp_path / "log").read_text()


def test_a_key_is_typed_in_reaches_only_its_role_and_can_be_revoked(visit, http, town):
    visit.failing_requests_expected = True
    key = new_key(http, "read", [name_of(town[0])])
    visit.page.goto(visit.url)
    for wrong, answer in (("fl_guessed", "unknown or has been revoked"), ("ключ", "not a Fanlight key")):
        visit.field("Key").fill(wrong)
        visit.page.keyboard.press("Enter")
        expect(visit.page.get_by_role("alert")).to_contain_text(answer)
    visit.check()
    visit.field("Key").fill(f" {key['key']} ")
    visit.press(visit.button("Sign in"))
    visit.see("Find a home by its look")

    visit.choose_in_menu("Models")
    visit.see("Version 1")
    visit.settle()
    expect(visit.button("Train a model").or_(visit.page.get_by_text("Import", exact=True))).to_have_count(0)

    http.delete(f"/v1/keys/{key['id']}").raise_for_status()
    visit.choose_in_menu("Homes")
    expect(visit.page.get_by_role("alert")).to_contain_text("revoked")
    expect(visit.field("Key")).to_be_visible()
    assert visit.page.evaluate("localStorage.length") == 0


def test_an_empty_install_leads_through_an_import(visit, http, tmp_path):
    name = f"first-{secrets.token_hex(4)}"
    # To a key that is limited to a market that does not exist yet, the shared server is empty.
    visit.sign_in(new_key(http, "write", [name])["key"])
    visit.see("Welcome to Fanlight")
    visit.check()
    visit.field("Name").fill(name)
    visit.field("Currency").fill("eur")
    visit.press(visit.button("Create the market"))

    visit.send_files("drop", visit.page.get_by_text("Drop a table and photos here"), {"homes.csv": TABLE.encode()})
    expect(visit.page.get_by_role("alert")).to_contain_text("date_order")
    expect(visit.button("Import")).to_be_disabled()
    visit.check()
    visit.page.get_by_label("Dates").select_option(label="Day first")
    for header, target in (("Ref", "Id"), ("Amount paid", "Price"), ("Notes", "Left out")):
        visit.field(f"{header} becomes").select_option(label=target)
    visit.see("2 of 3 rows will go in.")
    visit.see("Row 3 is left out.")

    if visit.phone:
        (tmp_path / "photos.zip").write_bytes(zipped({"a/1.jpg": picture(1), "c_1.jpg": picture(2)}))
        visit.choose_files("Choose files", tmp_path / "photos.zip")
    else:
        (tmp_path / "photos" / "a").mkdir(parents=True)
        for path, content in (("a/1.jpg", picture(1)), ("c_1.jpg", picture(2)), ("a/notes.txt", b"no table")):
            (tmp_path / "photos" / path).write_bytes(content)
        visit.choose_files("Choose a folder", tmp_path / "photos")
    visit.see("photos.zip" if visit.phone else "2 photos")
    visit.check()
    visit.press(visit.button("Import"))
    expect(visit.page.get_by_role("progressbar")).to_be_visible()
    visit.see("The import has finished")
    visit.page.reload()
    visit.see("The import has finished")
    visit.check()

    with visit.page.expect_download() as download:
        visit.press(visit.button("Download the rejected rows"))
    text = download.value.path().read_text(encoding="utf-8-sig")
    (rejected,) = csv.DictReader(text.splitlines(), dialect=csv.Sniffer().sniff(text, ",;"))
    assert (rejected["Ref"], rejected["Amount paid"]) == ("b", "cheap")

    homes = http.get(f"/v1/markets/{name}/listings").json()["items"]
    assert [(home["id"], home["price"], home["date"], home["attributes"], len(home["photos"])) for home in homes] == [
        ("a", 100_000, "2024-02-01", {}, 1),
        ("c", 300_000, "2024-06-05", {}, 1),
    ]
    visit.press(visit.page.get_by_role("link", name="See the homes"))
    visit.see("€300,000")


def test_two_tables_are_refused_and_a_broken_one_is_explained(visit, market):
    visit.failing_requests_expected = True
    visit.open("import", market)
    zone = visit.page.get_by_text("Drop a table and photos here")
    visit.send_files("drop", zone, {"a.csv": b"id\n1\n", "b.csv": b"id\n2\n"})
    expect(visit.page.get_by_role("alert")).to_contain_text("one table, and here are a.csv and b.csv")
    visit.send_files("drop", zone, {"empty.csv": b""})
    expect(visit.page.get_by_role("alert")).to_contain_text("empty")
    expect(visit.button("Import")).to_be_disabled()


def test_another_link_replaces_the_key_of_an_open_tab(visit, http, market):
    visit.open("import", market)
    visit.see("Drop a table and photos here")
    key = new_key(http, "read", [name_of(market)])["key"]
    with visit.page.expect_event("load"):
        visit.page.goto(f"{visit.url}/#key={key}")
    expect(visit.field("Market").get_by_role("option")).to_have_text([name_of(market)])
    assert key not in visit.page.url


def test_an_import_stays_with_its_market_when_the_user_moves_on(visit, market, new_market):
    other, held = new_market(), []
    visit.open("import", market)
    visit.send_files("drop", visit.page.get_by_text("Drop a table and photos here"), {"a.csv": b"id,price\n1,5\n"})
    visit.choose_in_menu("Jobs")
    visit.choose_in_menu("Import")
    visit.see("1 of 1 row will go in.")
    visit.page.route("**/imports", lambda route: held.append(route))
    visit.press(visit.button("Import"))
    visit.see("Sending the files")
    visit.field("Market").select_option(name_of(other))
    visit.see(f"Import into {name_of(other)}")
    # Once a change has been answered, the screen asks for its data again.
    with visit.page.expect_response("**/v1/markets"):
        held[0].continue_()
    assert "job=" not in visit.page.url
