"""Rows that share an id, however far apart they lie in the table."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fanlight.listings.table.identity import Hashes, content_ids
from fanlight.listings.table.portion import Portion
from fanlight.listings.table.report import Warnings
from fanlight.shared.tables import Spool, portion_rows


def by_listing(
    spool: Spool, id_header: str | None, warnings: Warnings, scratch: Path
) -> Callable[[], Iterator[Portion]]:
    """Move each later row of a listing to the portion of its first, and warn of the rows that clash."""
    repeated, counts = _repeated_ids(spool)
    if not len(repeated):
        return lambda: map(Portion.of, spool.read())
    groups = _regroup(spool, repeated, counts, scratch)
    spool.clear()

    def frames() -> Iterator[pl.DataFrame]:
        return (pl.concat(group.read()) for group in groups)

    for frame in frames():
        if (again := frame.select("id", "date").is_duplicated()).any():
            _warn_of_clashes(Portion.of(frame.filter(again)), id_header, warnings)
    return lambda: map(Portion.of, frames())


def _repeated_ids(spool: Spool) -> tuple[Hashes, NDArray[np.int64]]:
    """Their hashes, in order, and how many rows have each. Two ids with one hash merely share a portion.

    These eight bytes a row are all that is held in memory for the whole table.
    """
    hashes = np.concatenate([frame["id"].hash().to_numpy() for frame in spool.read(["id"])])
    hashes.sort()
    repeated, later_rows = np.unique(hashes[1:][hashes[1:] == hashes[:-1]], return_counts=True)
    return repeated, later_rows + 1


def _regroup(spool: Spool, repeated: Hashes, counts: NDArray[np.int64], scratch: Path) -> list[Spool]:
    """A listing's first row books places for all its rows, so that no portion grows past its size."""
    groups: defaultdict[int, Spool] = defaultdict(lambda: Spool(scratch))
    group_of = np.full(len(repeated), -1)
    size, booked = portion_rows(len(spool.schema)), 0
    for frame in spool.read():
        hashes = frame["id"].hash()
        at = np.searchsorted(repeated, hashes.to_numpy()).clip(max=len(repeated) - 1)
        shared = repeated[at] == hashes.to_numpy()
        first = ~shared | (hashes.is_first_distinct().to_numpy() & (group_of[at] < 0))
        places = np.where(shared, counts[at], 1) * first
        group = (booked + places.cumsum() - places) // size
        booked += int(places.sum())
        group_of[at[shared & first]] = group[shared & first]
        placed = frame.with_columns(group=np.where(shared, group_of[at], group))
        for (number,), rows in placed.partition_by("group", as_dict=True, include_key=False).items():
            groups[number].add(rows)
    return [groups[number] for number in sorted(groups)]


def _warn_of_clashes(repeated: Portion, id_header: str | None, warnings: Warnings) -> None:
    rows = repeated.rows
    again = ~pl.struct("id", "date").is_first_distinct()
    if id_header is None:
        message = "The row has no id and is the same as an earlier one, so the two make one listing."
    else:
        message = "The id {} and its date repeat an earlier row with other values. The later row wins."
        rows = rows.with_columns(content=content_ids(rows.drop("row", "id"), repeated.attributes))
        again &= pl.struct("id", "date", "content").is_first_distinct()
    clashes = rows.filter(again)
    warnings.add(clashes["row"], id_header, message, clashes["id"])
