"""Usage: python -m benchmarks.console. How long each screen takes to fill in Chromium, on a large synthetic market."""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.figures import Figure, report
from benchmarks.harness import KEY, Server
from benchmarks.measuring import at_both_sizes, seconds
from benchmarks.voting.studies import new_study, vote
from fanlight.cli import sample
from fanlight.cli.client import Client

RUNS = 3
MARKET = "town"

# The loop runs inside the page, so that the time holds no round trip to it.
_FILLED = """(mark) => document.querySelector(mark) && !document.querySelector('[aria-busy=true]')
    && [...document.querySelectorAll('.photo')].every(photo =>
        photo.getBoundingClientRect().top > innerHeight
        || photo.querySelector('svg') || photo.querySelector('img')?.complete)"""


def furnish(server: Server, listings: int) -> dict[str, tuple[str, str]]:
    """By name, each screen's address and an element that it has only once it is filled."""
    with tempfile.TemporaryDirectory() as scratch, Client(server.url, KEY) as client:
        files = sample.write_sample(Path(scratch), sales=listings, pictured=30, neighbours=10)
        client.put_market(MARKET, sample.MARKET)
        client.wait(client.start_import(MARKET, files.table, files.photos))
        client.train(MARKET)
    server.result(server.http.post(f"/v1/markets/{MARKET}/rooms/clusters", json={}))
    study = new_study(server, market=MARKET, query={"room": "kitchen"})
    vote(server, study, lambda left, right: "left" if left < right else "right", votes=100)
    return {
        "search, at the start": ("search?", ".card"),
        "search, by text and budget": ("search?text=a+modern+kitchen&max=500000&", ".card-actions"),
        "homes": ("homes?", ".card"),
        "homes, by a part of the address": ("homes?text=12+quay&", ".card"),
        "a listing": ("listing?id=S0001&", ".estimate"),
        "value": ("value?id=S0001&", ".map-pin"),
        "a study": (f"study?id={study.rpartition('/')[2]}&", ".interval"),
        "label": ("label?", ".stage"),
        "styles": ("styles?", ".mosaic"),
        "floor plan": ("plan?", ".board"),
        "models": ("models?", "canvas"),
        "jobs": ("jobs?", ".list"),
        "import": ("import?", ".drop"),
    }


def load_ms(page: Page, url: str, mark: str) -> float:
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function(_FILLED, arg=mark, timeout=120_000)
    return 1000 * (time.perf_counter() - started)


def measure(server: Server, listings: int) -> Iterator[Figure]:
    screens = furnish(server, listings)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        # Playwright waits by evaluating a script, which the console's policy forbids.
        page = browser.new_page(viewport={"width": 1360, "height": 860}, bypass_csp=True)
        load_ms(page, f"{server.url}/#key={KEY}", "nav")
        for name, (address, mark) in screens.items():
            first, *later = (load_ms(page, f"{server.url}/#/{address}market={MARKET}", mark) for _ in range(1 + RUNS))
            yield Figure(f"{name}, ms", statistics.median(later), ".0f")
            yield Figure("  the first time", first, ".0f")
        load_ms(page, f"{server.url}/#/listing?id=S0001&market={MARKET}", ".duplicates")
        page.keyboard.press("End")
        checking = seconds(page.locator(".duplicates > :not([aria-busy])").first.wait_for)
        yield Figure("a listing's duplicate photos, once scrolled to, ms", 1000 * checking, ".0f")


if __name__ == "__main__":
    sys.exit(report(at_both_sizes("The console, on {} synthetic sales", measure, 20_000)))
