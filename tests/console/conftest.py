from contextlib import closing

import pytest

from tests.console.visit import DEVICES, Visit


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


@pytest.fixture
def visit(browser, device, server):
    with closing(Visit(browser, device, server.url)) as started:
        yield started


@pytest.fixture(scope="session")
def town(server, new_town):
    """A pictured market with a valuation model, for tests that change nothing in it: its path and its homes."""
    market, homes = new_town()
    server.result(server.http.post(f"{market}/models", json={}))
    return market, homes
