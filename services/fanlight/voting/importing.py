"""The job behind an import of votes."""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa

from fanlight.shared import audit
from fanlight.shared.jobs.queue import Json, staged
from fanlight.shared.jobs.task import RunningJob
from fanlight.shared.schemas import RejectedRow
from fanlight.shared.service import Platform
from fanlight.shared.tables import TableOptions, read_table
from fanlight.voting.schemas.votes import VoteImportResult
from fanlight.voting.scorer import Scorer
from fanlight.voting.store import items, judges, log, standings
from fanlight.voting.store.studies import StoredStudy, get_study
from fanlight.voting.tasks import REFIT
from fanlight.voting.vote_table import is_export, not_yet_stored, read_votes

IMPORT = "voting.import"

_VOTES_PER_TRANSACTION = 20_000
_REJECTED_LISTED = 1_000


def import_votes(platform: Platform, scorer: Scorer, job: RunningJob) -> Json:
    study_id, add_items = job.payload["study_id"], job.payload["add_items"]
    job.progress(0, "Reading the table")
    options = TableOptions.model_validate(job.payload["options"])
    with platform.files.local(staged(job.id, "table")) as path:
        table = read_table(path, job.payload["name"], options)
        exported = is_export(path)
    with platform.database.read() as connection:
        study = get_study(connection, study_id)
        pool = [item.id for item in items.read_items(connection, study)]
        names = [judge.name for judge in judges.read_judges(connection, study)]
    read = read_votes(table, pool, names, add_items=study.open_pool if add_items is None else add_items, exact=exported)

    with job.write() as connection:
        study = get_study(connection, study_id)
        had = study.item_count
        votes = _numbered(connection, study, read.votes)
    imported, whole = 0, False
    while not whole:
        stored, whole = _store(scorer, job, study_id, votes)
        imported += stored

    if imported and study.adaptive:
        cast = scorer.poll(study_id).cast
        with job.write() as connection:
            current = get_study(connection, study_id)
            standings.let_catch_up(connection, current, cast.per_item(current.item_count).tolist())
            platform.jobs.add_upkeep(connection, REFIT, None)
    return VoteImportResult(
        imported=imported,
        skipped=len(votes) - imported,
        items_added=study.item_count - had,
        rejected=[RejectedRow(**row) for row in read.rejected.head(_REJECTED_LISTED).to_dicts()],
        rejected_count=len(read.rejected),
        notes=read.notes,
    ).model_dump()


def _numbered(connection: sa.Connection, study: StoredStudy, votes: pl.DataFrame) -> pl.DataFrame:
    """With items and judges by number, once the new ones have been added."""
    ids = [item.id for item in items.read_items(connection, study)]
    new_ids = _new(pl.concat([votes["left"], votes["right"]]), ids)
    items.insert_items(connection, study, dict.fromkeys(new_ids))
    names = [judge.name for judge in judges.read_judges(connection, study)]
    new_names = _new(votes["judge"], names)
    judges.insert_judges(connection, study, new_names, awaited=False)

    def number(column: str, known: Sequence[str]) -> pl.Expr:
        return pl.col(column).cast(pl.Enum(known)).to_physical().cast(pl.Int32)

    numbers = {f"{side}_item": number(side, ids + new_ids) for side in ("left", "right")}
    return votes.with_columns(judge=number("judge", names + new_names), **numbers).drop("left", "right")


def _new(names: pl.Series, known: Sequence[str]) -> list[str]:
    return sorted(set(names.unique()) - set(known))


def _store(scorer: Scorer, job: RunningJob, study_id: str, votes: pl.DataFrame) -> tuple[int, bool]:
    """How many votes went in, and whether that was all. It stops short if another import comes between.

    What has gone in is an earlier import that the file holds the whole of, so the next try adds just the rest.
    """
    poll = scorer.poll(study_id)
    new = not_yet_stored(votes, poll.entries.filter(pl.col("undoes").is_null()))
    log.check_room(poll.study, len(new))
    by_place = poll.study.round + 1 + pl.int_range(pl.len()) // max(poll.study.item_count // 2, 1)
    new = new.with_columns(round=pl.coalesce("round", by_place), batch=poll.study.imported)
    for start in range(0, len(new), _VOTES_PER_TRANSACTION):
        job.progress(0.1 + 0.9 * start / len(new), "Storing the votes")
        some = new.slice(start, _VOTES_PER_TRANSACTION)
        with job.write() as connection:
            study = get_study(connection, study_id)
            if study.imported != poll.study.imported + start:
                return start, False
            log.append_all(connection, study, some)
            audit.record(connection, study.market, "vote.imported", study_id, count=len(some), file=job.payload["name"])
            judges.count_votes(connection, study, some["judge"].value_counts().rows())
            last_round = max(study.round, *some["round"].top_k(1))
            study.save(connection, imported=study.imported + len(some), round=last_round, refit_at=0)
            # In each transaction, since an import may be cancelled after any.
            standings.start_next_round(connection, study)
    return len(new), True
