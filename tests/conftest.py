import datetime as dt
import secrets
import shutil
from contextlib import closing

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from benchmarks.harness import bytecode_kept, data_folder, serve
from fanlight.cli.sample import write_sample
from tests import programs, town

pytest.register_assert_rewrite("tests.console.visit")
settings.register_profile("fanlight", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("fanlight")


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Run the `server` fixture on PostgreSQL.")


@pytest.fixture(scope="session", autouse=True)
def _bytecode():
    with bytecode_kept():
        yield


@pytest.fixture(scope="session")
def test_data():
    """The folder of real photos and sales, which may not be redistributed with the project."""
    if not data_folder().is_dir():
        pytest.skip(f"no real data in {data_folder()}; set FANLIGHT_TEST_DATA")
    return data_folder()


@pytest.fixture(scope="session")
def postgresql():
    """`new_database()` gives the URL of an empty database."""
    with closing(programs.PostgreSQL()) as running:
        yield running.start().wait_until_ready()


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """`new_bucket()` gives the settings of an empty bucket."""
    with closing(programs.S3(tmp_path_factory.mktemp("s3"))) as running:
        yield running.start().wait_until_ready()


@pytest.fixture(params=["folder", "postgresql-s3"])
def store_settings(request, tmp_path):
    """Arguments for `Settings`. The test runs on an empty store of each kind."""
    if request.param == "folder":
        return {"data_dir": tmp_path}
    database_url = request.getfixturevalue("postgresql").new_database()
    return {"data_dir": tmp_path, "database_url": database_url, **request.getfixturevalue("s3").new_bucket()}


@pytest.fixture(scope="session")
def server_settings(request):
    """Gives the environment variables of one more server."""

    def make():
        if not request.config.getoption("postgresql"):
            return {}
        return {"FANLIGHT_DATABASE_URL": request.getfixturevalue("postgresql").new_database()}

    return make


@pytest.fixture(scope="session")
def server(server_settings):
    """One real server for the whole run. Tests keep out of each other's way by using markets of their own."""
    with serve(settings=server_settings()) as running:
        yield running


@pytest.fixture(scope="session")
def http(server):
    return server.http


@pytest.fixture(scope="session")
def new_market(http):
    """Creates a market, and returns its path: /v1/markets/ID."""

    def create(**fields):
        path = f"/v1/markets/test-{secrets.token_hex(4)}"
        http.put(path, json={"currency": "USD", "area_unit": "m2", "kind": "sale"} | fields).raise_for_status()
        return path

    return create


@pytest.fixture
def market(new_market):
    return new_market()


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("drawn"), dt.date(2025, 6, 30), sales=300, pictured=town.PICTURED)


@pytest.fixture(scope="session")
def new_town(server, new_market, drawn):
    """Creates a market that holds the drawn sample, and returns its path and its pictured homes."""

    def create():
        path = new_market()
        town.load(server, path, drawn)
        return path, town.pictured_homes(server.http, path)

    return create


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        programs.lacking("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()
