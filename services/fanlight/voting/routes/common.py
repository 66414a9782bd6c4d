from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request

from fanlight.shared.auth import JUDGE, Caller
from fanlight.shared.web.dependencies import Reader, ThePlatform, Writer, provided
from fanlight.voting.scorer import Scorer
from fanlight.voting.store.studies import StoredStudy, get_study

ID_PATTERN = r"^[\w-]{1,64}$"
StudyId = Annotated[str, Path(pattern=ID_PATTERN)]
Limit = Annotated[int, Query(ge=1, le=10_000)]
Offset = Annotated[str | None, Query(pattern=r"^[0-9]{1,9}$")]
TheScorer = Annotated[Scorer, provided(Scorer)]

CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}


async def _voter(request: Request) -> Caller:
    caller: Caller = request.state.caller
    if caller.role != JUDGE:
        caller.require_role("write")
    return caller


async def _viewer(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


def _readable(caller: Reader, study_id: StudyId, platform: ThePlatform) -> StoredStudy:
    with platform.database.read() as connection:
        return get_study(connection, study_id, caller)


def _writable(caller: Writer, study_id: StudyId, platform: ThePlatform) -> StoredStudy:
    return _readable(caller, study_id, platform)


Voter = Annotated[Caller, Depends(_voter)]
"""A judge's link, or a key that may write. `get_study` checks that it reaches the study."""
Viewer = Annotated[Caller, Depends(_viewer)]
"""A judge's link, or any key."""
ReadStudy = Annotated[StoredStudy, Depends(_readable)]
WriteStudy = Annotated[StoredStudy, Depends(_writable)]
