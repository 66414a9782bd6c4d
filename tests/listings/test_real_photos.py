"""Photos as people bring them, through a real server."""

import io
import unicodedata

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from benchmarks.voting.studies import new_study
from tests.pictures import carries_metadata, zipped


@pytest.fixture(scope="module")
def formats(test_data):
    return {path.name: path.read_bytes() for path in (test_data / "formats").iterdir() if "LICENSE" not in path.name}


def test_all_eight_orientations_give_one_vector(http, formats):
    names = [*(f"Landscape_{number}.jpg" for number in range(1, 9)), "kimono.avif", "kimono.rotate90.avif"]
    items = http.post("/v1/embeddings/images", files=[("files", formats[name]) for name in names]).json()["items"]
    vectors = np.array([item["vector"] for item in items])
    # Each of the eight has its own number drawn on it.
    assert (vectors[:8] @ vectors[0]).min() > 0.9
    assert vectors[8] @ vectors[9] > 0.98


def test_every_format_is_imported_under_any_ending_and_served_without_its_location(server, http, market, formats):
    pillow_heif.register_heif_opener()
    located = [
        name
        for name, content in formats.items()
        if Image.open(io.BytesIO(content)).getexif().get_ifd(ExifTags.IFD.GPSInfo)
    ]
    assert {name.rpartition(".")[2].lower() for name in located} >= {"jpg", "heic"}
    folder = unicodedata.normalize("NFD", "Åby")
    files = {f"Photos\\{folder}\\{name}.PNG": content for name, content in formats.items()}
    litter = dict.fromkeys([f"__MACOSX/Photos/{folder}/._a.jpg", f"Photos/{folder}/Thumbs.db"], b"litter")
    parts = {"table": ("a.csv", "id,price\nÅby,100\n".encode()), "photos": zipped(files | litter)}
    result = server.result(http.post(f"{market}/imports", files=parts))
    assert (result["photos"], result["rejected_photos"]) == (len(formats), [])

    ids = {
        photo["name"].split("/")[-1][:-4]: photo["id"] for photo in http.get(f"{market}/listings/Åby").json()["photos"]
    }
    study = new_study(server, ids.values(), photos=True, market=market.rpartition("/")[2])
    for name in located:
        saved = http.post(f"{market}/searches/photo", files={"file": formats[name]}).json()["id"]
        paths = [f"{owner}/photos/{ids[name]}/{size}" for owner in (market, study) for size in ("thumbnail", "image")]
        for path in (*paths, f"{market}/searches/{saved}/photo"):
            assert not carries_metadata(http.get(path).content), (name, path)
