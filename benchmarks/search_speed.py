"""Usage: python -m benchmarks.search_speed [PHOTOS ...]. The index beside an exact scan, and search during an import.

The vectors are synthetic: see `large_market`.
"""

import argparse
import itertools
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

from benchmarks.figures import Figure, report
from benchmarks.harness import Server, data_folder, serve
from benchmarks.large_market import FIRST_PK, MARKET, PER_HOME, LargeMarket, RealPhotos
from benchmarks.measuring import both_sizes, megabytes, peak_memory, seconds
from benchmarks.photos import import_homes
from fanlight.search.embedded_index import EmbeddedIndex
from fanlight.search.points import Scope
from fanlight.search.schemas import SearchQuery
from fanlight.search.taste import Taste
from fanlight.shared.catalogue.markets import get_market
from fanlight.shared.database import Database, chunks

USUAL = 36_600
LIMIT = 12
TEXTS = [
    f"a {style} {room}"
    for style in ("modern", "rustic", "small", "bright", "dated", "luxurious")
    for room in ("kitchen", "bathroom", "bedroom", "living room", "house with a garden")
]
PATH = f"/v1/markets/{MARKET}"
IDLE_ROUNDS = 100
IMPORTED_PHOTOS = 300
PAUSE_SECONDS = 0.03


@dataclass(frozen=True)
class Query:
    request: dict[str, Any]
    vector: np.ndarray
    own_homes: tuple[int, ...] = ()
    """A search by a stored photo leaves out that photo's home."""


Queries = dict[str, list[Query]]


def exact_scan(vectors: np.ndarray, allowed: np.ndarray, query: Query) -> set[int]:
    """The best homes, on all cores. Which photos the filter allows has been worked out beforehand."""
    scores = np.where(allowed, vectors @ query.vector, -1)
    enough = (LIMIT + len(query.own_homes)) * PER_HOME
    best = np.argpartition(-scores, enough)[:enough]
    homes = dict.fromkeys(int(at) // PER_HOME for at in best[np.argsort(-scores[best])] if allowed[at])
    return set([home for home in homes if home not in query.own_homes][:LIMIT])


def index_queries(folder: Path, market: LargeMarket, queries: Queries, at_full_size: bool) -> Iterator[Figure]:
    """In this process, on the index that the server left, with the call that a request makes."""
    database = Database(folder / "fanlight.db")
    with database.read() as connection:
        place = folder / "index" / get_market(connection, MARKET).uid
    if not any(place.glob("*/segments/*/vector_index/graph.bin")):
        raise RuntimeError("No graph was built, so the search would be an exact scan itself.")
    with closing(database), closing(EmbeddedIndex(database, MARKET, market.real.model, place)) as index:

        def indexed(wanted: SearchQuery, query: Query) -> set[int]:
            rooms = [wanted.room] if "room" in wanted.model_fields_set else None
            scope = Scope(wanted.filter, rooms, {FIRST_PK + home for home in query.own_homes})
            matches = index.best_listings(Taste([query.vector]), scope, LIMIT + 1)
            return {match.listing_pk - FIRST_PK for match in matches[:LIMIT]}

        for (kind, cases), (name, (wanted, allowed)) in itertools.product(queries.items(), market.scopes().items()):
            scan, exact = answers(cases, exact_scan, market.vectors, allowed)
            ours, found = answers(cases, indexed, SearchQuery(**wanted))
            recall = fmean(len(some & every) / len(every) for some, every in zip(found, exact, strict=True))
            yield Figure(f"by {kind}, {name}: recall@{LIMIT}", recall, ".3f", at_least=0.98)
            yield Figure("  ms for the index query", 1000 * ours, ".1f")
            yield Figure("  times as fast as the scan", scan / ours, ".1f", at_least=5 if at_full_size else -np.inf)


def answers(cases: list[Query], search: Callable[..., set[int]], *arguments: object) -> tuple[float, list[set[int]]]:
    """The median time, and what each query found."""
    found: list[set[int]] = []
    return median(seconds(lambda query: found.append(search(*arguments, query)), query) for query in cases), found


def requests(server: Server, market: LargeMarket, queries: Queries) -> Iterator[dict[str, float]]:
    """Round after round, the seconds for one request of each kind. The scopes take turns."""

    def timed(request: dict[str, Any]) -> float:
        time.sleep(PAUSE_SECONDS)
        return seconds(lambda: server.http.post(f"{PATH}/search", json=request).raise_for_status())

    for at, (wanted, _) in enumerate(itertools.cycle(market.scopes().values())):
        yield {kind: timed(cases[at % len(cases)].request | wanted) for kind, cases in queries.items()}


def over_http(server: Server, market: LargeMarket, queries: Queries) -> Iterator[Figure]:
    paths = sorted(data_folder().glob("houses/photos/*"))[1::5][:IMPORTED_PHOTOS]
    homes = {f"new-{at}": some for at, some in enumerate(chunks(paths, PER_HOME))}
    rounds = requests(server, market, queries)
    yield Figure("seconds from a restart to the first answers", seconds(next, rounds), ".1f")
    server.wait_until_idle()
    idle = list(itertools.islice(rounds, IDLE_ROUNDS))
    with ThreadPoolExecutor(1) as importer:
        importing = importer.submit(seconds, import_homes, server, PATH, homes)
        busy = list(itertools.takewhile(lambda _: not importing.done(), rounds))
    for kind in queries:
        (middle, slow), (_, slowed) = (np.quantile([one[kind] for one in run], [0.5, 0.95]) for run in (idle, busy))
        yield Figure(f"a request by {kind}: median ms", 1000 * middle, ".1f")
        yield Figure("  95th percentile", 1000 * slow, ".1f")
        yield Figure("  during an import, as a multiple of that", slowed / slow, ".1f", at_most=3)
    yield Figure("photos imported a second meanwhile", len(paths) / importing.result(), ".1f")


def at_size(folder: Path, real: RealPhotos, texts: list[Query], photos: int) -> Iterator[Figure]:
    print(f"Search: {photos:,} synthetic photos", flush=True)
    rng = np.random.default_rng(0)
    market = LargeMarket.drawn(real, photos, rng)
    liked = rng.choice(len(market.vectors), len(texts)).tolist()
    by_photo = [Query({"like": [str(at)], "room": "any"}, market.vectors[at], (at // PER_HOME,)) for at in liked]
    queries = {"photo": by_photo, "text": texts}

    with serve(folder) as server, peak_memory(server.pid) as peak:
        server.wait_until_idle()
        market.store(server)
        building = seconds(lambda: server.result(server.http.post(f"{PATH}/search/reindex")))
        yield Figure("seconds to build the index", building, ".0f")
        yield Figure("  peak memory of the server and its children, MB", peak(), ",.0f")
    yield from index_queries(folder, market, queries, photos >= both_sizes(USUAL)[1])
    with serve(folder) as server, peak_memory(server.pid) as peak:
        yield from over_http(server, market, queries)
        yield Figure("peak memory while serving, MB", peak(), ",.0f", at_most=1500)
        yield Figure("  of which mapped files, which the kernel can drop", megabytes(server.pid, "RssFile"), ",.0f")


def measure(scratch: Path, sizes: Sequence[int]) -> Iterator[Figure]:
    with serve(scratch / "real") as server:
        real = RealPhotos.imported(server)
        items = server.http.post("/v1/embeddings/texts", json={"texts": TEXTS}).raise_for_status().json()["items"]
    texts = [Query({"text": text}, np.float32(item["vector"])) for text, item in zip(TEXTS, items, strict=True)]
    for photos in sizes:
        folder = shutil.copytree(scratch / "real", scratch / "large")
        yield from at_size(folder, real, texts, photos)
        shutil.rmtree(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.search_speed")
    parser.add_argument("photos", type=int, nargs="*", default=both_sizes(USUAL))
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(report(measure(Path(temporary), parser.parse_args().photos)))
