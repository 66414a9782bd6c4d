import httpx2
import pytest
from pydantic import ValidationError

from fanlight.console.policy import content_policy
from fanlight.shared.settings import Settings


@pytest.fixture
def anyone(server):
    with httpx2.Client(base_url=server.url, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("path", ["/", "/vote"])
def test_a_page_needs_no_key_and_allows_no_inline_code_or_other_host(anyone, path):
    policy = anyone.get(path).raise_for_status().headers["Content-Security-Policy"]
    assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= set(policy.split("; "))
    assert [word for word in ("unsafe", "http", "*") if word in policy] == []


def test_a_file_is_compressed_and_sent_again_only_if_it_has_changed(anyone):
    first = anyone.get("/console/app.js")
    assert (first.headers["Content-Encoding"], first.headers["Cache-Control"]) == ("gzip", "no-cache")
    assert anyone.get("/console/app.js", headers={"If-None-Match": first.headers["ETag"]}).status_code == 304
    assert anyone.get("/console/none.js").json()["status"] == 404
    assert anyone.get("/console/%2e%2e").status_code == 404


def test_the_policy_admits_the_tile_servers_host_and_no_more():
    tiles = Settings(map_tiles="https://{s}.tiles.example.com/{z}/{x}/{y}{r}.png?key=secret").map_tiles
    assert content_policy(tiles).endswith("img-src 'self' blob: data: https://*.tiles.example.com")


@pytest.mark.parametrize(
    "template",
    ["https://a.example/tile.png", "https://a.example;script-src/{z}/{x}/{y}", "https://a/{z}/{x}/{y}/{key}"],
)
def test_an_unusable_tile_address_is_refused_at_the_start(template):
    with pytest.raises(ValidationError, match="give an address with"):
        Settings(map_tiles=template)
