"""An import whose transactions take turns with other writers."""

import datetime as dt
import io
import threading

import sqlalchemy as sa

from fanlight.listings.schemas import MarketRequest
from fanlight.listings.store.homes import add_listing
from fanlight.listings.store.markets import save_market
from fanlight.listings.tasks import imports
from fanlight.runtime.compose import open_platform
from fanlight.shared.catalogue.tables import listings
from fanlight.shared.database import sqlite
from fanlight.shared.jobs import lifecycle
from fanlight.shared.jobs.task import RunningJob
from fanlight.shared.settings import Settings


def test_a_listing_that_is_added_during_a_first_import_is_updated_by_it(store_settings, monkeypatch):
    monkeypatch.setattr(imports, "_CELLS_PER_BATCH", 20)
    monkeypatch.setattr(sqlite, "LONGEST_TURN_SECONDS", 0)
    order = {"table_name": "homes.csv", "has_photos": False, "columns": {}, "options": {}}

    def add_the_last_home(fraction, _message):
        if fraction > 0:
            with platform.database.write() as connection:
                add_listing(connection, "m", "c")

    with open_platform(Settings(**store_settings)) as platform:
        with platform.database.write() as connection:
            save_market(connection, "m", MarketRequest(currency="EUR", area_unit="m2"))
        platform.jobs.start(imports.IMPORT, "m", order, {"table": io.BytesIO(b"id,price\na,100\nb,200\nc,400\n")})
        with platform.database.write() as connection:
            due = lifecycle.next_due(connection, [imports.IMPORT], [])
            lease = lifecycle.take(connection, due, dt.timedelta(minutes=1))
        job = RunningJob(lease, platform.database, platform.jobs, threading.Event())
        monkeypatch.setattr(job, "progress", add_the_last_home)

        result = imports.run_import(platform, job).payload["result"]

        with platform.database.read() as connection:
            prices = dict(connection.execute(sa.select(listings.c.id, listings.c.price)).all())
    assert (result["created"], result["updated"], prices) == (2, 1, {"a": 100, "b": 200, "c": 400})
