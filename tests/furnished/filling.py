import datetime as dt
import io
import itertools
import random
import tempfile
from pathlib import Path

from PIL import Image

from fanlight.cli.sample import MARKET, write_sample
from fanlight.cli.sample.flats import generate_flats
from tests import plans, town
from tests.pictures import zipped

HOMES = "/v1/markets/sample"
LAST_SALE = dt.date(2025, 6, 30)
INDEX = b"date,value\n2022-01-01,100\n2026-01-01,120\n"
_PICTURED = 36


def fill(server):
    """Returns an id of each kind, by the name that routes give it."""
    server.http.put(HOMES, json=MARKET.model_dump()).raise_for_status()
    import_id, homes, quality = _listings(server)
    listing_id, home = next((name, home) for name, home in homes.items() if home["price"])
    ids = {"market": "sample", "listing_id": listing_id, "date": home["date"], "photo_id": home["by_room"]["kitchen"]}
    ids |= _rooms(server, homes) | _search(server, ids["photo_id"])
    ids |= _voting(server, {home["by_room"]["kitchen"]: quality[name] for name, home in homes.items()})
    ids |= _floorplans(server) | _valuation(server)
    key = _post(server, "/v1/keys", name="website", markets=["sample"])
    return ids | {"import_id": import_id, "key_id": key["id"], "key": key["key"]}


def _post(server, path, /, **body):
    answer = server.http.post(path, json=body)
    assert answer.is_success, answer.text
    return server.result(answer) | {"job_id": answer.json()["id"]} if answer.status_code == 202 else answer.json()


def _listings(server):
    """Two rooms of each pictured home, at a small size."""
    with tempfile.TemporaryDirectory() as folder:
        sample = write_sample(Path(folder), LAST_SALE, sales=150, pictured=_PICTURED)
        chosen = [*sample.photos.glob("*/kitchen.jpg"), *sample.photos.glob("*/bathroom.jpg")]
        pictures = {str(path.relative_to(sample.photos)): _reduced(path) for path in sorted(chosen)}
        files = {"table": ("listings.csv", sample.table.read_bytes()), "photos": zipped(pictures)}
    job = server.http.post(f"{HOMES}/imports", files=files)
    server.result(job)
    return job.json()["id"], town.pictured_homes(server.http, HOMES), {home.id: home.quality for home in sample.homes}


def _reduced(path):
    reduced = io.BytesIO()
    with Image.open(path) as picture:
        picture.thumbnail((160, 160))
        picture.save(reduced, "JPEG")
    return reduced.getvalue()


def _rooms(server, homes):
    # This market calls its bathrooms laundries, so the head that it trains goes live.
    names = {"kitchen": "kitchen", "bathroom": "laundry"}
    labels = [{"photo_id": home["by_room"][room], "rooms": [names[room]]} for home in homes.values() for room in names]
    _post(server, f"{HOMES}/rooms/labels", items=labels)
    assert _post(server, f"{HOMES}/rooms/train")["room"]["activated"]
    cosy = {"positive": "a cosy room", "negative": "a cold room"}
    server.result(server.http.put(f"{HOMES}/rooms/qualities/cosy", json=cosy))
    _post(server, f"{HOMES}/rooms/clusters", rooms=["kitchen"])
    cluster_id = server.http.get(f"{HOMES}/rooms/clusters").json()["items"][0]["id"]
    server.http.put(f"{HOMES}/rooms/clusters/{cluster_id}", json={"name": "plain"}).raise_for_status()
    return {"cluster_id": cluster_id}


def _search(server, photo_id):
    photo = server.http.get(f"{HOMES}/photos/{photo_id}/thumbnail").content
    saved = server.http.post(f"{HOMES}/searches/photo", files={"file": ("kitchen.jpg", photo)}).raise_for_status()
    return {"search_id": saved.json()["id"]}


def _voting(server, quality_by_photo):
    items = [{"id": photo_id, "photo_id": photo_id} for photo_id in quality_by_photo]
    study_id = _post(server, "/v1/studies", name="Kitchens", question="Which?", market="sample", items=items)["id"]
    study = f"/v1/studies/{study_id}"
    pairs = random.Random(0).sample(list(itertools.combinations(quality_by_photo, 2)), 200)
    rows = (f"rule,{a},{b},{'left' if quality_by_photo[a] > quality_by_photo[b] else 'right'}\n" for a, b in pairs)
    table = ("votes.csv", f"judge,left,right,winner\n{''.join(rows)}".encode())
    server.result(server.http.post(f"{study}/imports", files={"table": table}))

    judge_key = _post(server, f"{study}/judges", name="j1")["key"]
    pair_id = _post(server, f"{study}/pairs", judge="j1")["pair_id"]
    _post(server, f"{study}/votes", pair_id=pair_id, winner="draw")
    _post(server, f"{study}/pairs", judge="j2")
    head_id = _post(server, f"{study}/heads")["head_id"]
    _post(server, f"{study}/heads/{head_id}/publish", name="finish")
    return {"study_id": study_id, "head_id": head_id, "pair_id": pair_id, "judge_key": judge_key}


def _floorplans(server):
    flats = plans.as_lines(generate_flats(120))
    trained = server.result(plans.start_training(server.http, flats, market="sample", synthetic=True))
    return {"plan_model_id": trained["model_id"]}


def _valuation(server):
    """Two models, so that there is one to roll back to."""
    _post(server, f"{HOMES}/models", kind="ridge", photos=False)
    server.http.put(f"{HOMES}/index", files={"table": ("index.csv", INDEX)}).raise_for_status()
    model_id = _post(server, f"{HOMES}/models", kind="ridge", photos=True)["model_id"]
    portfolio_id = _post(server, f"{HOMES}/portfolios", date=str(LAST_SALE))["job_id"]
    return {"model_id": model_id, "job_id": model_id, "portfolio_id": portfolio_id}
