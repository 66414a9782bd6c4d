"""What a market's index promises, embedded and on a server. The vectors are synthetic."""

import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import h3
import numpy as np
import pytest
import sqlalchemy as sa
from hypothesis import given, reject
from hypothesis import strategies as st
from pydantic import ValidationError

from fanlight.listings.schemas import MarketRequest
from fanlight.listings.store.markets import delete_market, save_market
from fanlight.runtime.compose import open_platform
from fanlight.search.indexes import open_indexes
from fanlight.search.points import Scope
from fanlight.search.schemas import SearchFilter
from fanlight.search.taste import Lens, Taste
from fanlight.shared import heads
from fanlight.shared.catalogue.heads import activate_head
from fanlight.shared.catalogue.pipeline import mark_changed
from fanlight.shared.catalogue.tables import changes, listings, photo_files, photo_signals, photos, vectors
from fanlight.shared.catalogue.vectors import pack
from fanlight.shared.errors import OutageError
from fanlight.shared.settings import Settings
from tests import programs

MODEL = SimpleNamespace(space="space", dimensions=16)
HOMES = range(1, 101)
ROOMS = ("kitchen", "bedroom")
_drawn = np.random.default_rng(0).normal(size=(len(HOMES) + 1, len(ROOMS), MODEL.dimensions)).astype(np.float32)
LOOKS = _drawn / np.linalg.norm(_drawn, axis=2, keepdims=True)
TASTE = Taste([LOOKS[0, 0]])


def quietly(*_):
    pass


@pytest.fixture(scope="module")
def local_qdrant(tmp_path_factory):
    with closing(programs.LocalQdrant(tmp_path_factory.mktemp("qdrant"), "key")) as running:
        yield running.start().wait_until_ready()


@pytest.fixture(params=["embedded", "local-mode", "server"])
def settings(request, tmp_path):
    if request.param == "embedded":
        return Settings(data_dir=tmp_path)
    if request.param == "local-mode":
        url, key = request.getfixturevalue("local_qdrant").url, "key"
    else:
        url = os.environ.get("FANLIGHT_TEST_QDRANT_URL") or pytest.skip("FANLIGHT_TEST_QDRANT_URL is not set")
        key = os.environ.get("FANLIGHT_TEST_QDRANT_KEY")
    return Settings(data_dir=tmp_path, qdrant_url=url, qdrant_key=key, qdrant_prefix=f"test_{secrets.token_hex(4)}")


class Town:
    """Home number N costs N, lies N hundredths of a degree north of the equator, and has a photo of each room."""

    def __init__(self, stack, settings):
        self._stack = stack
        self.platform = stack.enter_context(open_platform(settings))
        self.write = self.platform.database.write
        with self.write() as connection:
            self.market = save_market(connection, "town", MarketRequest(currency="USD", area_unit="m2"))
            for home in HOMES:
                self._add(connection, home)
            mark_changed(connection, sa.true())
        self.indexes = self.open()
        self.index = self.indexes.of(self.market)
        self.index.sync(quietly)

    def open(self):
        return self._stack.enter_context(closing(open_indexes(self.platform, SimpleNamespace(model=MODEL))))

    def found(self, rooms=None, excluded=(), only=None, **wanted):
        scope = Scope(SearchFilter(**wanted), rooms, excluded, only)
        return [match.listing_pk for match in self.index.best_listings(TASTE, scope, 200)]

    def change(self, home, statement):
        with self.write() as connection:
            mark_changed(connection, listings.c.pk == home)
            connection.execute(statement)

    def reprice(self, home, price):
        self.change(home, sa.update(listings).where(listings.c.pk == home).values(price=price))

    def remove(self):
        with self.write() as connection:
            delete_market(connection, "town")
        self.indexes.prune()

    def _add(self, connection, home):
        facts = {"price": home, "latitude": home / 100, "longitude": 10, "status": "Sold" if home % 2 else None}
        connection.execute(sa.insert(listings).values(pk=home, market="town", id=str(home), attributes={}, **facts))
        for at, room in enumerate(ROOMS):
            pk, name = 10 * home + at, f"{home}-{room}"
            connection.execute(sa.insert(photo_files).values(digest=name, width=1, height=1))
            connection.execute(sa.insert(photos).values(pk=pk, id=name, listing_pk=home, digest=name, name=name))
            connection.execute(sa.insert(vectors).values(digest=name, space=MODEL.space, vector=pack(LOOKS[home, at])))
            signals = {
                heads.SCENE: ("interior", {}),
                heads.ROOM: (room, {room: 1}),
                heads.FEATURES: (None, {"island": float(home <= 3 and room == "kitchen")}),
                heads.QUALITIES: (None, {"overall": home / 100, "light": 1 - home / 100}),
            }
            rows = [{"name": name, "label": label, "scores": scores} for name, (label, scores) in signals.items()]
            connection.execute(sa.insert(photo_signals).values(photo_pk=pk, head_id=""), rows)


@pytest.fixture
def town(settings):
    with ExitStack() as stack:
        built = Town(stack, settings)
        yield built
        built.remove()


def best_first(scores):
    return sorted(HOMES, key=lambda home: -scores[home])


def test_homes_rank_by_their_best_photo_within_the_rooms_asked_for(town):
    cosines = LOOKS @ LOOKS[0, 0]
    assert town.found() == best_first(cosines.max(axis=1))
    assert town.found(rooms=["bedroom"]) == best_first(cosines[:, 1])
    (itself,) = town.index.neighbours(LOOKS[7, 1], 1)
    assert (itself.photo_pk, itself.listing_pk, itself.room) == (71, 7, "bedroom")
    assert itself.score == pytest.approx(1, abs=1e-5)


def test_each_filter_keeps_exactly_the_homes_that_pass_it(town):
    cases = [
        ({"price": {"min": 10, "max": 12}}, [10, 11, 12]),
        ({"bedrooms": {"min": 0}}, []),
        ({"status": ["SOLD"], "price": {"max": 6}}, [1, 3, 5]),
        ({"features": ["island"], "rooms": ["bedroom"]}, [1, 2, 3]),
        ({"quality": {"min": 0.985}}, [99, 100]),
        ({"qualities": {"light": {"min": 0.975}}}, [1, 2]),
        ({"near": {"latitude": 0.5, "longitude": 10, "radius_km": 1.5}}, [49, 50, 51]),
        ({"box": {"south": 0.195, "north": 0.215, "west": 9, "east": 11}}, [20, 21]),
        ({"only": [4, 5, 6], "excluded": [5]}, [4, 6]),
    ]
    assert [sorted(town.found(**wanted)) for wanted, _ in cases] == [homes for _, homes in cases]


def test_a_change_shows_in_the_next_search_and_then_leaves_the_log(town):
    town.reprice(1, 500)
    town.change(2, sa.delete(listings).where(listings.c.pk == 2))
    town.change(3, sa.delete(photos).where(photos.c.pk == 30))
    assert town.found(price={"min": 500}) == [1]
    assert (town.found(price={"max": 3}), town.found(["kitchen"], price={"max": 3})) == ([3], [])
    town.index.sync(quietly)
    with town.platform.database.read() as connection:
        assert connection.execute(sa.select(changes)).all() == []


def test_search_answers_during_a_rebuild_and_a_change_meanwhile_is_kept(town):
    directions = np.random.default_rng(1).normal(size=(4, MODEL.dimensions)).astype(np.float32)
    head = heads.Head.from_directions(
        heads.SIMILARITY, MODEL.space, "linear", dict(zip("abcd", directions, strict=True))
    )
    before, meanwhile = town.found(), []
    with town.write() as connection:
        activate_head(connection, head, "test", "town")

    def edit_and_search(*_):
        town.reprice(1, 1000 + len(meanwhile))
        meanwhile.append(town.found())

    town.index.rebuild(edit_and_search)
    assert meanwhile == [before] * max(1, len(meanwhile))
    assert town.found(price={"min": 999 + len(meanwhile)}) == [1]
    lens = Lens(MODEL, head)
    assert town.found(["kitchen"]) == best_first(lens.indexed(LOOKS[:, 0]) @ lens.query(TASTE))


def test_the_index_outlasts_its_process_and_goes_with_its_market(town):
    before = town.found()
    town.indexes.close()
    town.reprice(1, 500)
    town.indexes = town.open()
    town.index = town.indexes.of(town.market)
    assert (town.found(), town.found(price={"min": 500})) == (before, [1])
    town.remove()
    assert town.indexes.of(town.market).neighbours(LOOKS[1, 0], 1) == []


@pytest.mark.parametrize("settings", ["local-mode", "server"], indirect=True)
def test_replicas_that_race_leave_each_home_in_its_latest_state(town):
    def reprice(price):
        town.reprice(1, price)
        replicas[price % 4].sync(quietly)

    replicas = [town.open().of(town.market) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(reprice, range(1000, 1024)))
    with town.platform.database.read() as connection:
        latest = connection.scalar(sa.select(listings.c.price).where(listings.c.pk == 1))
    assert town.found(price={"min": latest, "max": latest}) == [1]


@pytest.mark.parametrize("settings", ["local-mode"], indirect=True)
def test_a_server_that_is_away_is_named_and_one_that_comes_back_empty_is_filled(town, local_qdrant):
    before = town.found()
    with local_qdrant.away(), pytest.raises(OutageError, match="Qdrant"):
        town.found()
    town.index.sync(quietly)
    assert town.found() == before


def test_only_an_embedded_index_asks_to_be_optimised_and_only_until_it_is(town, settings, monkeypatch):
    assert not town.index.needs_optimising()
    monkeypatch.setattr("fanlight.search.embedded_index._LEAST_CHURN", len(HOMES))
    assert town.index.needs_optimising() == (settings.qdrant_url is None)
    before = town.found()
    town.index.optimise(quietly)
    assert (town.index.needs_optimising(), town.found()) == (False, before)


_ENDS = st.none() | st.integers(-1, 101) | st.floats()
_FILTERS = st.fixed_dictionaries(
    {},
    optional={
        "price": st.fixed_dictionaries({"min": _ENDS, "max": _ENDS}),
        "status": st.lists(st.sampled_from(["sold", " SOLD ", ""]) | st.text(max_size=2), max_size=2),
        "near": st.fixed_dictionaries(
            {"latitude": st.floats(-90, 90), "longitude": st.floats(-180, 180), "radius_km": st.floats(0, 30_000)}
        ),
        "box": st.fixed_dictionaries(
            dict.fromkeys(("south", "north"), st.floats(-90, 90))
            | dict.fromkeys(("west", "east"), st.floats(-180, 180))
        ),
    },
)


def passes(home, wanted):
    """None where the home lies so near an edge that rounding decides."""
    price, near, box = wanted.price, wanted.near, wanted.box
    margins = []
    if price:
        margins += [home - price.min] if price.min is not None else []
        margins += [price.max - home] if price.max is not None else []
    if near:
        margins.append(1 - h3.great_circle_distance((home / 100, 10), (near.latitude, near.longitude)) / near.radius_km)
    if box:
        sides = [10 - box.west, box.east - 10]
        margins += [home / 100 - box.south, box.north - home / 100, min(sides) if box.west <= box.east else max(sides)]
    if wanted.status:
        margins.append(1 if home % 2 and "sold" in map(str.lower, wanted.status) else -1)
    return None if abs(least := min(margins, default=1)) < 1e-3 else least > 0


@pytest.mark.parametrize("settings", ["embedded"], indirect=True)
def test_any_filter_is_refused_or_finds_exactly_the_homes_that_pass_it(town):
    @given(_FILTERS)
    def check(fields):
        try:
            wanted = SearchFilter(**fields)
        except ValidationError:
            reject()
        found = town.found(**fields)
        assert [home for home in HOMES if passes(home, wanted) not in (None, home in found)] == []

    check()
