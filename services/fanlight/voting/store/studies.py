import secrets
from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from fanlight.shared import audit
from fanlight.shared.auth import JUDGE, Caller, revoke_judge_keys
from fanlight.shared.database import now
from fanlight.shared.errors import ForbiddenError, InvalidInputError, NotFoundError, fault_message
from fanlight.shared.schemas import Page
from fanlight.voting.schemas.studies import Rules, Study, StudyChange, StudyRequest
from fanlight.voting.store.tables import judges, studies

_FIRST_WIDTH = 1.4
_BY_ID = sa.select(studies).where(studies.c.id == sa.bindparam("id"))
_OF_KEY = sa.select(judges.c.study_pk).where(judges.c.key_id == sa.bindparam("key_id"))
_CHANGE = sa.update(studies).where(studies.c.pk == sa.bindparam("study"))


@dataclass
class StoredStudy:
    """Good for the transaction that read it."""

    pk: int
    id: str
    market: str | None
    pairing: str
    rules: Rules
    open_pool: bool
    item_count: int
    judge_count: int
    entries: int
    votes: int
    round: int
    imported: int
    width: float
    refit_at: int

    @property
    def adaptive(self) -> bool:
        return self.pairing == "adaptive"

    def save(self, connection: sa.Connection, **changes: Any) -> None:
        connection.execute(_CHANGE, {"study": self.pk, **changes})
        vars(self).update(changes)


def get_study(connection: sa.Connection, study_id: str, caller: Caller | None = None) -> StoredStudy:
    """To a caller who may not reach a study, it does not exist."""
    row = connection.execute(_BY_ID, {"id": study_id}).mappings().first()
    if caller and caller.role == JUDGE:
        if row is None or connection.scalar(_OF_KEY, {"key_id": caller.key_id}) != row["pk"]:
            raise ForbiddenError("The link is for another study, or its study has been deleted.")
    elif row is None or (caller and not caller.reaches(row["market"])):
        raise NotFoundError(f"There is no study with the id {study_id!r}.")
    columns = {field.name: row[field.name] for field in fields(StoredStudy) if field.name != "rules"}
    return StoredStudy(**columns, rules=Rules.model_validate(row["rules"]))


def create_study(connection: sa.Connection, request: StudyRequest) -> StoredStudy:
    row: dict[str, Any] = request.model_dump(include={"name", "question", "market", "pairing"}) | {
        "id": secrets.token_hex(8),
        "rules": request.model_dump(include=set(Rules.model_fields)),
        "open_pool": not (request.items or request.query),
        "created_at": now(),
        "width": _FIRST_WIDTH,
        **dict.fromkeys(("item_count", "judge_count", "entries", "votes", "round", "imported", "refit_at"), 0),
    }
    connection.execute(sa.insert(studies), row)
    audit.record(connection, request.market, "study.created", row["id"], name=request.name)
    return get_study(connection, row["id"])


def change_study(connection: sa.Connection, study: StoredStudy, change: StudyChange) -> None:
    changed, before = change.model_dump(exclude_unset=True), study.rules.model_dump()
    words = {name: text for name in ("name", "question") if (text := changed.pop(name, None))}
    try:
        rules = Rules.model_validate(before | changed | {"elo": before["elo"] | (changed.get("elo") or {})})
    except ValidationError as error:
        faults = (": ".join([*map(str, fault["loc"]), fault_message(fault)]) for fault in error.errors())
        raise InvalidInputError("; ".join(faults)) from None
    connection.execute(_CHANGE, {"study": study.pk, "rules": rules.model_dump(), **words})
    audit.record(connection, study.market, "study.changed", study.id, **changed, **words)


def delete_study(connection: sa.Connection, study: StoredStudy) -> None:
    revoke_judge_keys(connection, sa.select(judges.c.key_id).where(judges.c.study_pk == study.pk))
    connection.execute(sa.delete(studies).where(studies.c.pk == study.pk))
    audit.record(connection, study.market, "study.deleted", study.id, votes=study.votes)


def describe(connection: sa.Connection, study: StoredStudy) -> Study:
    return _described(connection.execute(_BY_ID, {"id": study.id}).mappings().one())


def page_studies(connection: sa.Connection, markets: list[str] | None, limit: int, offset: int) -> Page[Study]:
    """The newest first."""
    reached = sa.true() if markets is None else studies.c.market.in_(markets)
    total = connection.execute(sa.select(sa.func.count()).select_from(studies).where(reached)).scalar_one()
    query = sa.select(studies).where(reached).order_by(studies.c.pk.desc()).limit(limit).offset(offset)
    return Page.of([_described(row) for row in connection.execute(query).mappings()], total, offset + limit)


def due_for_refit(connection: sa.Connection) -> list[str]:
    due = (studies.c.pairing == "adaptive", studies.c.entries >= studies.c.refit_at, studies.c.votes > 0)
    return list(connection.scalars(sa.select(studies.c.id).where(*due).order_by(studies.c.entries)))


def _described(row: sa.RowMapping) -> Study:
    return Study.model_validate({**row, **row["rules"]})
