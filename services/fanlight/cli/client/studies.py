"""The routes of the voting service."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from fanlight.cli.client.connection import Connection, fields, given, segment
from fanlight.cli.client.uploads import open_parts
from fanlight.shared.schemas import Items, Job, Page
from fanlight.voting.schemas.heads import HeadRequest, LearnedHead, PublicationRequest
from fanlight.voting.schemas.scores import Diagnostics, DiagnosticsQuery, ScoreQuery, Scores, Selection
from fanlight.voting.schemas.studies import Invitation, Study, StudyRequest
from fanlight.voting.schemas.votes import Pair, Vote, Winner


class StudyRoutes(Connection):
    def studies(self) -> list[Study]:
        return self.call(Page[Study], "GET", "/v1/studies", params={"limit": 10_000}).items

    def create_study(self, request: StudyRequest) -> Study:
        return self.call(Study, "POST", "/v1/studies", json=fields(request))

    def invite_judge(self, study_id: str, name: str) -> Invitation:
        return self.call(Invitation, "POST", f"{_path(study_id)}/judges", json={"name": name})

    def revoke_link(self, study_id: str, name: str) -> None:
        self.request("DELETE", f"{_path(study_id)}/judges/{segment(name)}/link")

    def pair(self, study_id: str, judge: str | None = None) -> Pair:
        return self.call(Pair, "POST", f"{_path(study_id)}/pairs", json={"judge": judge})

    def vote(self, study_id: str, pair_id: str, winner: Winner) -> Vote:
        return self.call(Vote, "POST", f"{_path(study_id)}/votes", json={"pair_id": pair_id, "winner": winner})

    def start_vote_import(
        self, study_id: str, table: Path, *, add_items: bool | None = None, options: Mapping[str, object] | None = None
    ) -> Job:
        """The job's result is a `VoteImportResult`."""
        form = given(options=json.dumps(dict(options or {})), add_items=add_items)
        with ExitStack() as stack:
            files = open_parts(stack, "table", [table])
            return self.call(Job, "POST", f"{_path(study_id)}/imports", data=form, files=files)

    def study_csv(self, study_id: str, table: Literal["votes", "scores"], selection: Selection | None = None) -> bytes:
        return self.request("GET", f"{_path(study_id)}/{table}.csv", params=given(**fields(selection))).content

    def scores(self, study_id: str, query: ScoreQuery | None = None) -> Scores:
        return self.call(Scores, "GET", f"{_path(study_id)}/scores", params=given(**fields(query)))

    def diagnostics(self, study_id: str, query: DiagnosticsQuery | None = None) -> Diagnostics:
        return self.call(Diagnostics, "GET", f"{_path(study_id)}/diagnostics", params=given(**fields(query)))

    def start_head_training(self, study_id: str, request: HeadRequest | None = None) -> Job:
        """The job's result is a `LearnedHead`."""
        return self.call(Job, "POST", f"{_path(study_id)}/heads", json=fields(request))

    def heads(self, study_id: str) -> list[LearnedHead]:
        return self.call(Items[LearnedHead], "GET", f"{_path(study_id)}/heads").items

    def start_publishing(self, study_id: str, head_id: str, request: PublicationRequest) -> Job:
        return self.call(Job, "POST", f"{_path(study_id)}/heads/{segment(head_id)}/publish", json=fields(request))


def _path(study_id: str) -> str:
    return f"/v1/studies/{segment(study_id)}"
