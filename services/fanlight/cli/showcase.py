"""What the demo adds to its market, so that every screen of the console has something to show."""

import csv
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fanlight.cli import sample
from fanlight.cli.client import Client
from fanlight.cli.client.connection import market_path
from fanlight.cli.progress import follow
from fanlight.cli.sample.judges import logistic_answers
from fanlight.listings.schemas import ListingQuery, ListingRequest
from fanlight.rooms.schemas import Cluster
from fanlight.shared.schemas import Items, Job
from fanlight.voting.schemas.studies import PhotoQuery, StudyRequest

_ROOM = "kitchen"
_VOTES = 900
_KEENNESS = {"synthetic judge 1": 17, "synthetic judge 2": 11, "synthetic judge 3": 2}
"""In logits for a whole unit of quality. The third judge is careless, so that the diagnostics have one to show."""
_CROPPED_PIXELS = 20


def fill_screens(client: Client, market: str, home: str, folder: Path) -> None:
    """Each step is skipped if an earlier run finished it."""
    _hold_study(client, market)
    clusters = f"{market_path(market)}/rooms/clusters"
    if not client.call(Items[Cluster], "GET", clusters).items:
        follow(client, client.call(Job, "POST", clusters, json={}), "Finding styles")
    _relist(client, market, home, folder / sample.PHOTOS / home)


def _hold_study(client: Client, market: str) -> None:
    """The judges are simulated. They see each picture's predicted quality, through more or less noise."""
    request = StudyRequest(
        name="Kitchens (synthetic votes)",
        question="Which kitchen is better?",
        market=market,
        query=PhotoQuery(room=_ROOM),
    )
    earlier = (study for study in client.studies() if study.name == request.name)
    study = next(earlier, None) or client.create_study(request)
    if study.votes:
        return
    pool = {item.id for item in client.scores(study.id).items}
    homes = client.listings(market, ListingQuery(has_photos=True, limit=1000)).items
    quality = {photo.id: photo.quality or 0 for home in homes for photo in home.photos if photo.id in pool}
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "votes.csv")
        with table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("judge", "left", "right", "winner", "seconds"))
            for _ in range(_VOTES):
                judge, (left, right) = rng.choice(list(_KEENNESS)), rng.choice(list(quality), 2, replace=False)
                winner = logistic_answers(_KEENNESS[judge] * (quality[left] - quality[right]), rng)
                writer.writerow((judge, left, right, winner, round(rng.uniform(1.5, 5), 1)))
        follow(client, client.start_vote_import(study.id, table), "Importing votes")


def _relist(client: Client, market: str, home: str, pictures: Path) -> None:
    """The same home under another id, with cropped copies of two of its pictures."""
    again = f"{home}-relisted"
    if client.listings(market, ListingQuery(text=again, has_photos=True)).total:
        return
    facts = client.listing(market, home).model_dump(exclude={"id"})
    client.put_listing(market, again, ListingRequest.model_validate(facts))
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, name) for name in ("facade.jpg", "kitchen.jpg")]
        for copy in copies:
            with Image.open(pictures / copy.name) as picture:
                ImageOps.crop(picture, _CROPPED_PIXELS).save(copy, quality=90)
        follow(client, client.add_photos(market, again, copies), "Adding pictures")
