"""Usage: make screenshots. Takes the README's pictures of the console, on a fresh demo."""

import io
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from fanlight.cli.client.locating import locate
from tests.console.visit import Visit
from tests.demo import demo

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"
HEIGHT = 1130
SCREENS = {
    "search": ({"text": "a modern kitchen with an island", "max": 500_000}, ".card-actions"),
    "value": ({"id": "S0001"}, ".map-pin"),
}
"""Each screen's parameters, and an element that it has only once it is filled."""


def take(visit, screen, parameters, mark):
    visit.open(screen, "sample", **parameters)
    expect(visit.page.locator(mark).first).to_be_attached()
    visit.settle()
    for photo in visit.page.locator(".photo").all():
        if photo.bounding_box()["y"] < HEIGHT:
            expect(photo.locator("img")).to_have_js_property("complete", True)
    Image.open(io.BytesIO(visit.page.screenshot())).save(IMAGES / f"{screen}.webp", quality=85)


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        with demo(Path(scratch)):
            server = locate(None, Path(scratch, "demo"))
            with closing(Visit(browser, "desktop", server.url)) as visit:
                visit.page.set_viewport_size({"width": visit.width, "height": HEIGHT})
                visit.sign_in(server.key)
                for screen, (parameters, mark) in SCREENS.items():
                    take(visit, screen, parameters, mark)


if __name__ == "__main__":
    main()
