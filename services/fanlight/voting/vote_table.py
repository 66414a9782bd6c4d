"""A table of votes as users keep them, and which of its rows a study already has."""

import datetime as dt
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables import (
    ROUNDED_ID,
    Table,
    describe_headers,
    parse_clock,
    parse_codes,
    parse_ids,
    parse_text,
    write_csv,
)
from fanlight.voting.schemas.votes import MOST_SECONDS

NO_JUDGE = "anonymous"
EXPORTED_COLUMNS = ("judge", "left", "right", "winner", "round", "seconds", "time")

_HEADERS = {
    "judge": tuple(
        who + what
        for who in ("judge", "rater", "annotator", "voter", "worker", "participant", "user")
        for what in ("", "id", "name")
    ),
    "left": ("left", "leftid", "leftitem", "itema", "item1", "a"),
    "right": ("right", "rightid", "rightitem", "itemb", "item2", "b"),
    "winner": ("winner", "choice", "result", "vote"),
    "round": ("round",),
    "seconds": ("seconds",),
    "time": ("time", "timestamp", "datetime", "date"),
    "date": ("date",),
}
_OPTIONAL = {"round": pl.Int32, "seconds": pl.Float64, "time": pl.Int64}
_RESULTS = {"left": 1.0, "right": 0.0, "draw": 0.5, "tie": 0.5, "equal": 0.5}
_SECONDS = ["s", "sec", "secs", "second", "seconds"]
_CODES = ["-1", "0", "0.5", "1", "2", "3", "a", "b"]
_YEARS = dt.date(1970, 1, 2), dt.date(2200, 1, 1)
_SAME_VOTE = ["judge", "left_item", "right_item", "result", "time"]
_DAY = 86_400_000_000


@dataclass(frozen=True)
class VoteTable:
    votes: pl.DataFrame
    """`judge`, `left` and `right` as text, with `result`, `round`, `seconds` and `time` as the log holds them."""
    rejected: pl.DataFrame
    """`row` and `reason`."""
    notes: list[str]


def is_export(path: Path) -> bool:
    """Whether Fanlight wrote the file. A spreadsheet that saves it again takes the quotes off its header."""
    header = write_csv(pl.DataFrame(schema=EXPORTED_COLUMNS))
    with path.open("rb") as file:
        return file.read(len(header)) == header


def read_votes(
    table: Table, items: Collection[str], judges: Collection[str], *, add_items: bool, exact: bool = False
) -> VoteTable:
    """`items` and `judges` are the study's. Without `add_items`, a row that names another item is rejected.

    With `exact`, no spreadsheet has touched the table, so every id and name is taken as written.
    """
    found, notes = _columns(table), list(table.notes)
    names = {field: _names(table.cells[found[field]], items, exact) for field in ("left", "right", "winner")}
    judge = _names(table.cells[found["judge"]], judges, exact) if "judge" in found else pl.lit(None, pl.String)
    if "judge" not in found:
        notes.append(f"The table has no column `judge`, so all its votes are those of {NO_JUDGE!r}.")
    rows = pl.DataFrame({"row": table.rows, **names}).with_columns(
        judge=judge.fill_null(NO_JUDGE), **{field: _optional(table, found, field, notes) for field in _OPTIONAL}
    )

    left, right, winner = pl.col("left"), pl.col("right"), pl.col("winner")
    by_word = winner.str.to_lowercase().replace_strict(_RESULTS, default=None, return_dtype=pl.Float64)
    by_id = pl.when(winner == left).then(1).when(winner == right).then(0)
    rows = rows.with_columns(result=pl.coalesce(by_word, by_id))
    _refuse_codes(rows.filter(winner.is_not_null(), by_word.is_null()), found["winner"])
    checks = [
        (left.is_null() | right.is_null(), pl.lit("A vote needs a left and a right item.")),
        (left == right, pl.format("'{}' is on both sides.", left)),
        (winner.is_null(), pl.lit("The winner is missing.")),
        (
            pl.col("result").is_null(),
            pl.format("The winner '{}' is not left, right, draw or one of the items.", winner),
        ),
        (
            (by_word != by_id) & (by_word.is_null() & by_id.is_not_null()).any(),
            pl.format(
                "The winner '{}' is both an item and an answer. Write all winners as left, right or draw.", winner
            ),
        ),
        (
            pl.any_horizontal(pl.col("left", "right", "judge").str.contains(r"[\x00-\x1f\x7f]")),
            pl.lit("An id or a judge's name may not hold a line break or another control character."),
        ),
        (
            pl.any_horizontal(pl.col("left", "right", "judge").str.len_chars() > limits.ID_LENGTH),
            pl.lit(f"An id or a judge's name may have {limits.ID_LENGTH} characters."),
        ),
    ]
    for name, known in () if exact else ((left, items), (right, items), (pl.col("judge"), judges)):
        lost = pl.format("The id '{}' has lost digits in a spreadsheet. Format the column as text.", name)
        checks.append((name.str.contains(ROUNDED_ID) & ~name.is_in(list(known)), lost))
    for side in () if add_items else (left, right):
        unknown = pl.format("The study has no item '{}'. Add it, or import with `add_items`.", side)
        checks.append((~side.is_in(list(items)), unknown))
    faulty = pl.any_horizontal(fault.fill_null(False) for fault, _ in checks)
    reason = pl.coalesce(pl.when(fault).then(why) for fault, why in checks)
    malformed = pl.DataFrame(list(table.malformed.items()), {"row": pl.Int64, "reason": pl.String}, orient="row")
    rejected = rows.filter(faulty).select(pl.col("row").cast(pl.Int64), reason=reason)
    votes = rows.filter(~faulty).drop("row", "winner")
    notes += _twins("items", {*items, *votes["left"].unique(), *votes["right"].unique()})
    notes += _twins("judges", {*judges, *votes["judge"].unique()})
    return VoteTable(votes, pl.concat([malformed, rejected]).sort("row"), notes)


def not_yet_stored(votes: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Of a file's votes, those to add to a log. Both are numbered as the log is.

    Equal rows are real repeats, in one file or in two. So a row is passed over only if its time of day marks it as a
    stored vote, if the file holds the whole of an earlier import, or if the log holds the whole file.
    """
    if stored.is_empty():
        return votes
    offered = votes.group_by(_SAME_VOTE).agg(offered=pl.len())
    held = stored.group_by(*_SAME_VOTE, "batch").agg(held=pl.len())
    held = held.join(offered, _SAME_VOTE, how="left", nulls_equal=True)
    resent = (pl.col("held") <= pl.col("offered").fill_null(0)).all().over("batch") & pl.col("batch").is_not_null()
    timed = (pl.col("time") % _DAY != 0).fill_null(False)
    groups = held.with_columns(known=resent | timed).group_by(_SAME_VOTE)
    counts = groups.agg(pl.col("held").sum(), known=pl.col("held").filter("known").sum())
    rows = votes.join(counts, _SAME_VOTE, how="left", nulls_equal=True, maintain_order="left")
    rows = rows.with_columns(pl.col("held", "known").fill_null(0), copy=pl.int_range(pl.len()).over(_SAME_VOTE))
    if (rows["copy"] < rows["held"]).all():
        return votes.clear()
    return votes.filter(rows["copy"] >= rows["known"])


def _columns(table: Table) -> dict[str, str]:
    found = table.find_columns(_HEADERS)
    if missing := [field for field in ("left", "right", "winner") if field not in found]:
        raise InvalidInputError(
            f"A table of votes has the columns judge, left, right and winner. There is no {missing[0]}. "
            + describe_headers(table)
        )
    return found


def _names(cells: pl.Series, known: Collection[str], exact: bool) -> pl.Series:
    """A name that the study has is taken as written, though it may look like a blank (NA) or a number (2.0)."""
    written = cells.cast(pl.String).str.strip_chars()
    if exact:
        return written.replace("", None)
    return written.zip_with(written.is_in(list(known)).fill_null(False), parse_ids(cells))


def _twins(kind: str, names: set[str]) -> list[str]:
    """Ids that differ only in case may be a slip of the hand, or may be meant, as in base 64."""
    first: dict[str, str] = {}
    for name in sorted(names):
        if (twin := first.setdefault(name.casefold(), name)) != name:
            return [f"Names such as {twin!r} and {name!r} differ only in case, and count as two {kind}."]
    return []


def _refuse_codes(named: pl.DataFrame, header: str) -> None:
    """Where 1 means the left side, it would pass for the item 1 in the rows that have that item."""
    if named["result"].has_nulls() and named["winner"].str.to_lowercase().is_in(_CODES).all():
        raise InvalidInputError(
            f"The column {header!r} holds codes ({', '.join(named['winner'].unique().sort())}) that could stand for "
            "either side. Replace them with left, right and draw."
        )


def _times(table: Table, found: dict[str, str]) -> pl.Series:
    """A time of day alone takes its day from the column `date`."""
    header, cells = found["time"], table.cells[found["time"]]
    if parse_text(cells).str.contains(r"^[0-9]{1,2}:[0-9]{2}(:[0-9.,]+)? ?([aApP]\.?[mM]\.?)?$").any():
        if found.get("date", header) == header:
            return pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)
        header = found["date"]
    days = table.dates(header)
    times = days.dt.epoch("us") + parse_clock(cells).dt.total_microseconds().fill_null(0)
    return times.set(~days.is_between(*_YEARS).fill_null(False), None)


def _optional(table: Table, found: dict[str, str], field: str, notes: list[str]) -> pl.Series:
    """A value that cannot be read is unknown, and its vote still counts."""
    if field not in found:
        return pl.repeat(None, len(table.cells), dtype=_OPTIONAL[field], eager=True)
    header = found[field]
    if field == "time":
        values = _times(table, found)
    else:
        numbers = table.numbers(header)
        values = numbers.values.set(~numbers.units.is_in(_SECONDS).fill_null(True), None)
        sound = values.is_between(0, MOST_SECONDS) & ((field != "round") | ((values >= 1) & (values % 1 == 0)))
        values = values.set(~sound.fill_null(False), None).cast(_OPTIONAL[field])
    if unread := (values.is_null() & parse_codes(table.cells[header]).is_not_null()).sum():
        notes.append(f"In the column {header!r}, {unread:,} values could not be read, and are unknown.")
    return values
