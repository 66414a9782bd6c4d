"""A synthetic market: generated sales and drawn pictures. It shows the product, and says nothing of real accuracy."""

import csv
import datetime as dt
import random
from dataclasses import dataclass
from pathlib import Path

from fanlight.cli.sample.rooms import ROOMS, draw_room
from fanlight.cli.sample.town import Home, build_town, most_alike
from fanlight.listings.schemas import MarketRequest

MARKET = MarketRequest(currency="EUR", area_unit="m2", kind="sale", synthetic=True)

TABLE = "listings.csv"
PHOTOS = "photos"
PLANS = "plans.jsonl"


@dataclass(frozen=True)
class Sample:
    table: Path
    photos: Path
    """A folder of ID/ROOM.jpg."""
    homes: list[Home]
    """With the truth that the files hide: each home's quality, and each deal's value before noise."""


def write_sample(
    folder: Path,
    until: dt.date | None = None,
    *,
    seed: int = 0,
    sales: int = 3000,
    pictured: int = 100,
    neighbours: int = 0,
) -> Sample:
    """Write the sales of the three years up to `until` (today), a few offers, and the pictures of `pictured` homes.

    So many `neighbours` get pictures too: the sales most like the first home, so that its comparables have some.
    """
    homes = build_town(until or dt.datetime.now(dt.UTC).date(), seed, sales, pictured)
    for home in most_alike(homes[0], homes[pictured:])[:neighbours]:
        home.pictured = True
    sample = Sample(folder / TABLE, folder / PHOTOS, homes)
    sample.photos.mkdir(parents=True, exist_ok=True)

    rows = [row for home in homes for row in home.rows()]
    with sample.table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)

    for home in (home for home in homes if home.pictured):
        (sample.photos / home.id).mkdir(exist_ok=True)
        for room in ROOMS:
            picture = draw_room(room, home.quality, random.Random(f"{seed} {home.id} {room}"))
            picture.save(sample.photos / home.id / f"{room}.jpg", quality=85)
    return sample
