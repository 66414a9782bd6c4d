"""Usage: python -m benchmarks.sizing. What one photo costs the stack, in processor time and in bytes. Linux only.

It runs the stack as the tests do, so it needs their programs, and Qdrant's cost is not among the figures.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sa

from benchmarks.figures import Figure, report
from benchmarks.harness import data_folder
from benchmarks.measuring import megabytes, processor_seconds
from benchmarks.photos import import_homes, new_market
from fanlight.shared.database import chunks
from tests.stack.processes import Stack

PHOTOS = 800
_TABLE_BYTES = sa.text("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE relname = ANY(:names)")
_TABLES = ["listings", "photos", "photo_files", "vectors", "photo_signals"]


def costs(stack: Stack) -> dict[str, float]:
    spent = {
        f"{name}: ms of processor time": 1000 * sum(processor_seconds(part.pid) for part in stack.parts[name])
        for name in ("embedding", "worker", "postgres")
    }
    with stack.server.database.read() as connection:
        return spent | {"postgres: kB, with indexes": float(connection.scalar(_TABLE_BYTES, {"names": _TABLES})) / 1000}


def measure(stack: Stack) -> Iterator[Figure]:
    paths = sorted(data_folder().glob("houses/photos/*"))
    warm_up, homes = (
        {str(number): some for number, some in enumerate(chunks(part, 4))} for part in (paths[-64:], paths[:PHOTOS])
    )
    import_homes(stack.server, new_market(stack.server), warm_up)
    before = costs(stack)
    import_homes(stack.server, new_market(stack.server), homes)
    for name, after in costs(stack).items():
        yield Figure(f"A photo, in {name}", (after - before[name]) / PHOTOS, ".1f")
    for name in ("listings", "embedding", "rooms", "search", "voting", "floorplans", "valuation", "worker", "trainer"):
        yield Figure(f"Memory of one process, {name}: MB", megabytes(stack.parts[name][0].pid), ".0f")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ExitStack() as exits:
        sys.exit(report(measure(Stack(exits, Path(folder), {}))))
