"""A user's visit to the console in Chromium, watched for what must never happen."""

import base64
from urllib.parse import urlencode

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import KEY

PATIENCE_MS = 120_000
DEVICES = {
    "phone": {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True},
    "desktop": {"viewport": {"width": 1360, "height": 860}},
}
HOSTILE = '<img src=x onerror="window.ran=1"> & <b>Co</b>'

expect.set_options(timeout=PATIENCE_MS)

_AXE = Axe()
_SEND_FILES = """(target, [kind, files]) => {
    const data = new DataTransfer();
    for (const [name, bytes] of files) data.items.add(new File([Uint8Array.fromBase64(bytes)], name));
    const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    target.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


def name_of(market):
    return market.rpartition("/")[2]


class Visit:
    def __init__(self, browser, device, url, service_workers="block", locale="en-US"):
        self.url, self.phone, self.width = url, device == "phone", DEVICES[device]["viewport"]["width"]
        self.context = browser.new_context(**DEVICES[device], locale=locale, service_workers=service_workers)
        self.context.set_default_timeout(PATIENCE_MS)
        self.allowed_hosts = [url]
        self.failing_requests_expected = False
        self._requests, self._faults = [], []
        self.context.on("request", lambda request: self._requests.append(request.url))
        self.context.on("console", lambda message: message.type == "error" and self._faults.append(message.text))
        self.context.on("weberror", lambda error: self._faults.append(str(error.error)))
        self.page = self.context.new_page()

    def sign_in(self, key=KEY):
        self.page.goto(f"{self.url}/#key={key}")
        expect(self.page.get_by_role("navigation", name="Screens")).to_be_visible()

    def open(self, screen, market=None, **parameters):
        """Signs in first, if need be."""
        if self.page.url == "about:blank":
            self.sign_in()
        query = urlencode(({"market": name_of(market)} if market else {}) | parameters)
        self.page.goto(f"{self.url}/#/{screen}?{query}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def section(self, title):
        return self.page.locator("section", has=self.page.get_by_role("heading", name=title, exact=True)).last

    def press(self, target):
        """With a finger or with the mouse."""
        target.tap() if self.phone else target.click()

    def choose_in_menu(self, name):
        entry = self.page.get_by_role("banner").get_by_role("link", name=name, exact=True)
        if not entry.is_visible():
            self.press(self.button("More"))
        self.press(entry)

    def choose_files(self, button, files):
        with self.page.expect_file_chooser() as chooser:
            self.press(self.button(button))
        chooser.value.set_files(files)

    def send_files(self, kind, target, files):
        """`kind` is paste or drop, and `files` are contents by name."""
        target.evaluate(_SEND_FILES, [kind, [[name, base64.b64encode(data).decode()] for name, data in files.items()]])

    def see(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def settle(self):
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def check(self, settled=True):
        """The screen fits the device, and axe finds nothing serious."""
        if settled:
            self.settle()
        assert self.page.evaluate("document.documentElement.scrollWidth") <= self.width
        # A report's frame runs no script, so axe cannot enter it.
        found = _AXE.run(self.page, options={"iframes": False, "resultTypes": ["violations"]}).response["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == []

    def close(self):
        self.context.close()
        # Chromium itself logs each request that fails.
        excused = ("Failed to load resource",) if self.failing_requests_expected else ()
        assert [fault for fault in self._faults if not fault.startswith(excused)] == []
        own = ("data:", *(f"{scheme}{host}/" for host in self.allowed_hosts for scheme in ("", "blob:")))
        assert [url for url in self._requests if not url.startswith(own)] == []


def about(amount):
    """An estimate in dollars, as the console rounds it."""
    return f"${float(f'{amount:.3g}'):,.0f}"
