"""From a study's log to its scores.

Scores are never stored: they are worked out from the log when asked for. As the log only grows, a process keeps what it
has read of the last few studies, and reads only what has been added since.
"""

import threading
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from fanlight.shared.database import Database
from fanlight.shared.embedder import Embedder
from fanlight.shared.errors import InvalidInputError
from fanlight.voting.schemas.scores import Selection
from fanlight.voting.schemas.studies import Judge
from fanlight.voting.scoring.bradley_terry import Fit, fit
from fanlight.voting.scoring.diagnostics import Records
from fanlight.voting.scoring.elo import play
from fanlight.voting.scoring.prior import Looks, Prior
from fanlight.voting.scoring.votes import Votes
from fanlight.voting.store import items, log
from fanlight.voting.store.judges import read_judges
from fanlight.voting.store.studies import StoredStudy, get_study

_STUDIES_KEPT = 8


@dataclass(frozen=True)
class Poll:
    """A study as it stood at one length of its log."""

    study: StoredStudy
    entries: pl.DataFrame
    judges: list[Judge]
    left_out: tuple[int, ...]
    """Judges, by number."""
    last_round: int | None

    @cached_property
    def cast(self) -> Votes:
        """Those of all judges."""
        rows = standing(self.entries)
        return as_votes(rows.filter(pl.col("round") <= self.last_round) if self.last_round else rows)

    @cached_property
    def counted(self) -> Votes:
        return self.cast.take(~np.isin(self.cast.judge, self.left_out)) if self.left_out else self.cast


@dataclass(frozen=True)
class Scored:
    poll: Poll
    fit: Fit

    @cached_property
    def records(self) -> Records:
        return Records.of(self.fit.tally)


@dataclass
class _Kept:
    """Each part stands beside what it was made from."""

    lock: threading.RLock = field(default_factory=threading.RLock)
    entries: pl.DataFrame = field(default_factory=log.ENTRIES.to_frame)
    looks: tuple[Any, Looks] | None = None
    scored: tuple[Any, Scored] | None = None
    elo: tuple[Any, int, list[float]] | None = None


class Scorer:
    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database = database
        self._embedder = embedder
        self._kept = lru_cache(_STUDIES_KEPT)(lambda _study_id: _Kept())

    def poll(self, study_id: str, selection: Selection | None = None, length: int | None = None) -> Poll:
        kept, selection = self._kept(study_id), selection or Selection()
        with kept.lock, self._database.read() as connection:
            study = get_study(connection, study_id)
            if study.entries > len(kept.entries):
                newer = log.read_entries(connection, study, len(kept.entries))
                kept.entries = pl.concat([kept.entries, newer], rechunk=True)
            judges = read_judges(connection, study)
            entries = kept.entries[:length]
        without = set(selection.without)
        if unknown := without - {judge.name for judge in judges}:
            raise InvalidInputError(f"The study has no judge {min(unknown)!r}.")
        if selection.round and selection.round > study.round:
            raise InvalidInputError(f"Round {selection.round:,} has not begun. The latest is {study.round:,}.")
        left_out = tuple(number for number, judge in enumerate(judges) if judge.excluded or judge.name in without)
        return Poll(study, entries, judges, left_out, selection.round)

    def score(self, study_id: str, selection: Selection | None = None, length: int | None = None) -> Scored:
        kept = self._kept(study_id)
        with kept.lock:
            poll = self.poll(study_id, selection, length)
            with self._database.read() as connection:
                pool, looks = self._looks(connection, poll.study, kept)
            source = (len(poll.entries), poll.left_out, poll.last_round, poll.study.rules, pool)
            if kept.scored is None or kept.scored[0] != source:
                kept.scored = source, Scored(poll, fit(poll.counted, Prior(looks)))
            return kept.scored[1]

    def elo(self, poll: Poll) -> list[float]:
        """It goes on from the last ratings, unless a vote behind those has been undone."""
        kept, settings = self._kept(poll.study.id), poll.study.rules.elo
        source = (poll.left_out, poll.last_round, poll.study.item_count, settings)
        with kept.lock:
            ratings, votes = [settings.start] * poll.study.item_count, poll.counted
            if kept.elo and kept.elo[0] == source and (read := kept.elo[1]) <= len(poll.entries):
                newer = Poll(poll.study, poll.entries[read:], poll.judges, poll.left_out, poll.last_round)
                if not newer.entries["undoes"].count():
                    ratings, votes = kept.elo[2], newer.counted
            kept.elo = source, len(poll.entries), play(ratings, votes, settings.k, settings.scale, settings.draw)
            return kept.elo[2]

    def _looks(self, connection: sa.Connection, study: StoredStudy, kept: _Kept) -> tuple[Any, Looks]:
        # A study of bare ids works while the embedding service is away.
        if not (study.rules.photo_prior and items.has_photos(connection, study)):
            return study.item_count, Looks.none(study.item_count)
        space = self._embedder.model.space
        pool = study.item_count, items.vectors_version(connection, study, space)
        if kept.looks is None or kept.looks[0] != pool:
            kept.looks = pool, items.read_pictured(connection, study, space).looks()
        return kept.looks


def standing(entries: pl.DataFrame) -> pl.DataFrame:
    """The votes that have not been undone, from the start of a log."""
    undone = entries["undoes"].drop_nulls()
    if undone.is_empty():
        return entries
    return entries.filter(pl.col("undoes").is_null(), ~(pl.int_range(pl.len()) + 1).is_in(undone.to_list()))


def as_votes(entries: pl.DataFrame) -> Votes:
    names = ("left_item", "right_item", "result", "judge", "seconds")
    return Votes(*(entries[name].to_numpy() for name in names))
