"""A study's votes, in and out, and what they add up to."""

from typing import Annotated

from fastapi import File, Form, Query, Response, UploadFile

from fanlight.shared import limits
from fanlight.shared.schemas import Job, Page
from fanlight.shared.service import Platform
from fanlight.shared.tables import TableOptions, write_csv
from fanlight.shared.web.dependencies import ThePlatform, api_router
from fanlight.shared.web.responses import download
from fanlight.shared.web.uploads import file_name, parse_json_field
from fanlight.voting import results
from fanlight.voting.importing import IMPORT
from fanlight.voting.routes.common import CSV, Limit, Offset, ReadStudy, TheScorer, WriteStudy
from fanlight.voting.schemas.scores import Diagnostics, DiagnosticsQuery, ScoreQuery, Scores, Selection
from fanlight.voting.schemas.studies import Item
from fanlight.voting.schemas.votes import Vote
from fanlight.voting.scorer import Poll
from fanlight.voting.store import items, log

router = api_router("voting", "/studies/{study_id}")


@router.post("/imports", status_code=202, max_body_size=limits.TABLE_BYTES)
def import_votes(
    study: WriteStudy,
    platform: ThePlatform,
    table: Annotated[UploadFile, File(description="With the columns `judge`, `left`, `right` and `winner`.")],
    add_items: Annotated[
        bool | None, Form(description="Add unknown ids as items. By default, only if the study began with none.")
    ] = None,
    options: Annotated[str, Form(description="JSON: settles an ambiguous table.", examples=["{}"])] = "",
) -> Job:
    """Importing the same file again adds nothing. The job's result has `imported`, `skipped` and `rejected`."""
    settled = parse_json_field("options", options, TableOptions).model_dump()
    payload = {"study_id": study.id, "name": file_name(table), "add_items": add_items, "options": settled}
    return platform.jobs.start(IMPORT, study.market, payload, {"table": table.file})


@router.get("/votes")
def list_votes(study: ReadStudy, platform: ThePlatform, limit: Limit = 1000, cursor: Offset = None) -> Page[Vote]:
    """In the order cast, undone ones included."""
    with platform.database.read() as connection:
        votes = log.read_votes(connection, study, int(cursor or 0), limit + 1)
    # An undone vote takes two entries and counts for none.
    return Page.keyed(votes[:limit], (study.entries + study.votes) // 2, [vote.number for vote in votes])


@router.get("/votes.csv", response_class=Response, responses=CSV)
def export_votes(study: ReadStudy, platform: ThePlatform, scorer: TheScorer) -> Response:
    """Every vote that has not been undone, as an import reads them."""
    poll = scorer.poll(study.id)
    return download(write_csv(results.vote_table(poll, _pool(platform, poll))), "text/csv", "votes.csv")


@router.get("/scores")
def list_scores(
    study: ReadStudy, query: Annotated[ScoreQuery, Query()], platform: ThePlatform, scorer: TheScorer
) -> Scores:
    """The best first, from all votes so far. Later pages keep to the votes that the first one saw."""
    length, first = map(int, query.cursor.split("-")) if query.cursor else (None, 0)
    scored = scorer.score(study.id, query, length)
    ranking = results.ranking(scored, scorer.elo(scored.poll), _pool(platform, scored.poll))
    end = (first or 0) + query.limit
    page = {
        "items": ranking[first:end].to_dicts(),
        "total": len(ranking),
        "next_cursor": f"{len(scored.poll.entries)}-{end}" if end < len(ranking) else None,
    }
    return Scores.model_validate(page | dict(results.scale(scored)))


@router.get("/scores.csv", response_class=Response, responses=CSV)
def export_scores(
    study: ReadStudy, selection: Annotated[Selection, Query()], platform: ThePlatform, scorer: TheScorer
) -> Response:
    scored = scorer.score(study.id, selection)
    ranking = results.ranking(scored, scorer.elo(scored.poll), _pool(platform, scored.poll))
    return download(write_csv(ranking), "text/csv", "scores.csv")


@router.get("/diagnostics")
def get_diagnostics(study: ReadStudy, query: Annotated[DiagnosticsQuery, Query()], scorer: TheScorer) -> Diagnostics:
    """Reliability, the votes still needed, and how each judge votes."""
    return results.diagnose(scorer.score(study.id, query), query.target)


def _pool(platform: Platform, poll: Poll) -> list[Item]:
    with platform.database.read() as connection:
        return items.read_items(connection, poll.study)
