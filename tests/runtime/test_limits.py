"""Input past a limit, cut short or empty, sent to a server whose memory is capped. A hang meets the timeout."""

import http.client
import io
import json
import struct
import sys
import zipfile
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from benchmarks.harness import serve
from fanlight.shared import limits
from tests.floorplans.test_drawings import BOX, drawing
from tests.pictures import as_files, picture, png_claiming, zipped, zipped_by_explorer
from tests.programs import program

MARKET = "/v1/markets/capped"
MEMORY = 1536 * limits.MEGABYTE
SECONDS = 120


@pytest.fixture(scope="module")
def capped():
    command = [program("prlimit"), f"--data={MEMORY}", sys.executable, "-m", "fanlight.cli"]
    # The cap counts each thread's stack, so their number must not follow the machine's cores.
    few_threads = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"), "2")
    with serve(only=["listings", "floorplans"], settings=few_threads, program=command) as server:
        server.http.timeout = SECONDS
        server.http.put(MARKET, json={"currency": "USD", "area_unit": "m2"}).raise_for_status()
        server.http.put(f"{MARKET}/listings/1", json={}).raise_for_status()
        yield server


def body(text):
    return "/v1/floorplans/features", {"content": text, "headers": {"Content-Type": "application/json"}}


def outline(text):
    return body(f'{{"items": [{{"outline": {text}}}]}}')


def photos(*contents):
    return f"{MARKET}/listings/1/photos", {"files": as_files(*contents)}


def archive(content, **fields):
    return f"{MARKET}/imports", {"files": {"photos": ("photos.zip", content)}, "data": fields}


def dxf(content):
    return "/v1/floorplans/outlines", {"files": {"file": ("flat.dxf", content)}}


def plans(content):
    return "/v1/floorplans/models", {"files": {"files": ("plans.jsonl", content)}}


def nested(depth):
    return "[" * depth + "1" + "]" * depth


def zip_claiming(size, files=1, name="1/{}.jpg"):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as written:
        for number in range(files):
            written.writestr(name.format(number), b"")
            written.infolist()[-1].file_size = size
    return file.getvalue()


def zip_listing(files):
    """Only the directory, since writing so many files would take a minute."""
    one = zipped({"a": b""})
    directory = one[one.index(b"PK\1\2") : -22] * files
    end = struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, 45, 45, 0, 0, files, files, len(directory), 0)
    return directory + end + struct.pack("<4sLQL", b"PK\6\7", 0, len(directory), 1) + b"PK\5\6" + bytes(18)


def bomb(megabytes):
    """Deflate64 at its densest, which claims to be a small photo."""
    return zipped_by_explorer("1/a.jpg", bytes(megabytes * limits.MEGABYTE), stated_size=1000)


def unknown_fields(items, each):
    return json.dumps({"items": [dict.fromkeys(map(str, range(each)), 0)] * items}, separators=(",", ":"))


CASES = {
    "large body": (lambda: body(" " * (limits.JSON_BYTES + 1)), "up to 32 MB"),
    "empty body": (lambda: body(""), "body: Field required"),
    "cut body": (lambda: body('{"items": [{"outl'), "not whole JSON"),
    "deep body": (lambda: body("[" * limits.JSON_BYTES), "200 levels"),
    "body one too deep": (lambda: outline(nested(limits.JSON_DEPTH - 2)), "200 levels"),
    "deepest body": (lambda: outline(nested(limits.JSON_DEPTH - 3)), "at least 3 points"),
    "long batch": (lambda: body('{"items": [' + '{"outline": ""},' * 1_000_000 + "{}]}"), "at most 10000 items"),
    "many faults": (lambda: body(unknown_fields(10_000, 400)), "body.items.0.0: Extra inputs"),
    "many fields": (lambda: body(unknown_fields(1, 2_500_000)), "10,000 fields"),
    "many points": (lambda: outline("[" + "[1,2]," * 1_000_000 + "[0,0]]"), "2,000 points"),
    "many points in WKT": (lambda: outline('"POLYGON ((' + "1 2," * 7_000_000 + '1 2))"'), "2,000 points"),
    "deep outline": (lambda: outline(json.dumps(nested(100_000))), "not a WKT polygon"),
    "deep form field": (lambda: archive(b"", columns=nested(100_000)), "body.columns: JSON may be nested 200"),
    "long form field": (lambda: archive(b"", columns=" " * 2 * limits.MEGABYTE), "fields of 1 MB"),
    "empty photo": (lambda: photos(b""), "is empty"),
    "cut photo": (lambda: photos(picture(1)[:100]), "truncated"),
    "large photo": (lambda: photos(picture(1).ljust(limits.PHOTO_BYTES + 1)), "64 MB"),
    "many pixels": (lambda: photos(png_claiming(60_000, 60_000)), "210 megapixels"),
    "many photos": (lambda: photos(*[b"x"] * (limits.BATCH_PHOTOS + 1)), "500 photos"),
    "empty zip": (lambda: archive(b""), "not a zip file"),
    "cut zip": (lambda: archive(zipped({"1/a.jpg": picture(1)})[:-30]), "cut short"),
    "many files": (lambda: archive(zip_listing(3 * limits.ZIP_ENTRIES)), "1,000,000 files"),
    "large zip": (lambda: archive(zip_claiming(limits.ZIP_EXPANDED_BYTES + 1)), "expand to 131,072 MB"),
    "large zipped photos": (lambda: archive(zip_claiming(limits.PHOTO_BYTES + 1, files=1000)), "64 MB"),
    "zip that understates": (lambda: archive(bomb(100)), "damaged"),
    "empty drawing": (lambda: dxf(b""), "is empty"),
    "cut drawing": (lambda: dxf(drawing(("A", BOX))[:5000]), "not a whole DXF"),
    "large drawing": (lambda: dxf(bytes(limits.DRAWING_BYTES + 1)), "up to 32 MB"),
    "empty plans": (lambda: plans(b""), "is empty"),
    "cut plans": (lambda: plans(b'{"outline": "POLY'), "line 1: The line is not one whole JSON object"),
    "deep plan": (lambda: plans('{"outline": ' + nested(100_000)), "line 1: JSON may be nested 200"),
    "long plan": (lambda: plans('{"outline": [' + "[]," * 20_000_000 + "[]]}"), "Line 1 has more than 16,000,000"),
    "many plans": (lambda: plans(b"{}\n" * (limits.TRAINING_PLANS + 1)), "200,000 plans"),
}


@pytest.mark.parametrize("case", CASES)
def test_bad_input_is_refused_with_its_cause(capped, case):
    make, cause = CASES[case]
    path, parts = make()
    response = capped.http.post(path, **parts)
    answer = capped.wait(response, SECONDS) if response.status_code == 202 else response.json()
    assert cause in json.dumps(answer)


@pytest.mark.parametrize(("length", "status"), [(65_535, 200), (65_536, 400)])
def test_a_url_may_have_64_kilobytes(capped, length, status):
    with closing(http.client.HTTPConnection(urlsplit(capped.url).netloc, timeout=SECONDS)) as connection:
        connection.request("GET", "/healthz?".ljust(length, "a"))
        assert connection.getresponse().status == status
