"""All that a judge's link allows."""

from typing import Annotated

from fastapi import Path, Query, Response

from fanlight.shared import limits
from fanlight.shared.renditions import Size
from fanlight.shared.web.dependencies import JPEG, ThePlatform, api_router
from fanlight.shared.web.photos import photo_response
from fanlight.voting.routes.common import ID_PATTERN, StudyId, Viewer, Voter
from fanlight.voting.schemas.votes import Ballot, Pair, PairRequest, UndoRequest, Vote, VoteRequest
from fanlight.voting.store import items, judges, pairs, voting
from fanlight.voting.store.studies import describe, get_study
from fanlight.voting.tasks import REFIT

router = api_router("voting", "/studies/{study_id}")

_PAIRS_SHOWN = 2


@router.post("/pairs", max_body_size=limits.BALLOT_BYTES)
def issue_pair(study_id: StudyId, request: PairRequest, caller: Voter, platform: ThePlatform) -> Pair:
    """Two items for a judge to compare. It answers 409 when a quota, a trial or the study is at its end."""
    with platform.database.write() as connection:
        study = get_study(connection, study_id, caller)
        judge = judges.join(connection, study, judges.acting_judge(connection, study, caller, request.judge))
        return pairs.issue_pair(connection, study, judge)


@router.post("/votes", max_body_size=limits.BALLOT_BYTES)
def cast_vote(study_id: StudyId, request: VoteRequest, caller: Voter, platform: ThePlatform) -> Vote:
    """A vote counts once, however often it is sent."""
    with platform.database.write() as connection:
        study = get_study(connection, study_id, caller)
        vote = voting.cast(connection, study, caller, request)
        if study.adaptive and study.entries >= study.refit_at:
            platform.jobs.add_upkeep(connection, REFIT, None)
        return vote


@router.post("/undo", max_body_size=limits.BALLOT_BYTES)
def undo_vote(study_id: StudyId, request: UndoRequest, caller: Voter, platform: ThePlatform) -> Pair:
    """Take back a judge's last vote. The answer is the same two items as a new pair, to vote on again."""
    with platform.database.write() as connection:
        return voting.undo(connection, get_study(connection, study_id, caller), caller, request.pair_id)


@router.get("/ballot")
def get_ballot(
    study_id: StudyId, query: Annotated[PairRequest, Query()], caller: Viewer, platform: ThePlatform
) -> Ballot:
    """The question, and where a judge has got to."""
    with platform.database.read() as connection:
        study = get_study(connection, study_id, caller)
        judge = judges.get_judge(connection, study, name=judges.acting_judge(connection, study, caller, query.judge))
        about = describe(connection, study)
        return Ballot(
            name=about.name,
            question=about.question,
            judge=judge.name,
            votes=judge.votes,
            quota=about.quota and about.quota * about.trials,
            pairs=pairs.held_pairs(connection, study, judge, _PAIRS_SHOWN) if about.open else [],
            last_pair_id=judge.last_pair_id,
        )


@router.get("/photos/{photo_id}/{size}", response_class=Response, responses=JPEG)
def get_study_photo(
    study_id: StudyId,
    photo_id: Annotated[str, Path(pattern=ID_PATTERN)],
    size: Size,
    caller: Viewer,
    platform: ThePlatform,
) -> Response:
    """The photo of one of the study's items, as an upright JPEG without metadata."""
    with platform.database.read() as connection:
        digest = items.photo_digest(connection, get_study(connection, study_id, caller), photo_id)
    return photo_response(platform.files, digest, size)
