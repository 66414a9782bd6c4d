"""Usage: python -m benchmarks.imports. Imports over HTTP, beside pandas for tables and bare embedding for photos."""

import math
import sqlite3
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

import pandas as pd
import polars as pl

from benchmarks.figures import Figure, report
from benchmarks.harness import Server, data_folder, serve
from benchmarks.measuring import megabytes, seconds
from benchmarks.photos import import_homes, new_market
from fanlight.shared.database import chunks

ROWS = 200_000


def write_table(path: Path, rows: int) -> None:
    """King County's rows, drawn again and again under new ids. Those are shuffled, which an index finds hardest."""
    sales = pl.read_csv(data_folder() / "sales" / "king_county.csv", infer_schema=False)
    drawn = sales.sample(rows, with_replacement=True, seed=0)
    drawn.with_columns(id=pl.int_range(rows).shuffle(0)).write_csv(path)


def table(rows: int) -> Generator[Figure, None, float]:
    """On a server of its own, whose peak memory it returns."""
    with serve(only=["listings"]) as server:
        path, market = server.log.parent / "sales.csv", new_market(server)

        def with_fanlight() -> None:
            with path.open("rb") as file:
                server.result(server.http.post(f"{market}/imports", files={"table": file}))

        # A first import also loads the names of months and currencies.
        write_table(path, 100)
        server.result(server.http.post(f"{new_market(server)}/imports", files={"table": path.read_bytes()}))
        write_table(path, rows)
        with closing(sqlite3.connect(path.with_suffix(".db"))) as database:
            peer = seconds(lambda: pd.read_csv(path).to_sql("sales", database))
        first, peak = seconds(with_fanlight), megabytes(server.pid, "VmHWM")
        again = seconds(with_fanlight)
    yield Figure(f"{rows:,} rows: seconds for read_csv and to_sql", peer, ".2f")
    yield Figure(f"{rows:,} rows: seconds", first, ".2f")
    yield Figure(
        f"{rows:,} rows: times read_csv and to_sql", first / peer, ".1f", at_most=3 if rows == ROWS else math.inf
    )
    yield Figure(f"{rows:,} rows: seconds to import them again", again, ".2f")
    yield Figure(f"{rows:,} rows: the server's peak memory, MB", peak, ",.0f")
    return peak


def tables() -> Iterator[Figure]:
    usual = yield from table(ROWS)
    large = yield from table(10 * ROWS)
    yield Figure("Ten times the rows: times the peak memory", large / usual, ".2f", at_most=1.25)


def photos(server: Server) -> Iterator[Figure]:
    paths = sorted(data_folder().glob("houses/photos/*"))[:800]
    homes = {str(number): some for number, some in enumerate(chunks(paths, 4))}
    batches = [[("files", path.read_bytes()) for path in some] for some in chunks(paths, 100)]
    server.http.post("/v1/rooms/classify", files=batches[0][:2]).raise_for_status()
    bare = seconds(lambda: [server.http.post("/v1/embeddings/images", files=files) for files in batches])
    whole = seconds(lambda: import_homes(server, new_market(server), homes))
    yield Figure(f"{len(paths)} photos, until searchable: photos a second", len(paths) / whole, ".1f")
    yield Figure(f"{len(paths)} photos: share of bare embedding's throughput", bare / whole, ".0%")


def measure() -> Iterator[Figure]:
    with serve() as server:
        yield from photos(server)
    yield from tables()


if __name__ == "__main__":
    sys.exit(report(measure()))
