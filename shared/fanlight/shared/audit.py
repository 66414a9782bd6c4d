"""The audit log: who changed which sale, label or model, and when.

An entry is written in the transaction of its change, so neither exists without the other. The key, the request and the
job come from the context that the runtime binds around each request and each task.
"""

import datetime as dt
from collections.abc import Collection, Mapping
from typing import Annotated, Any

import sqlalchemy as sa
import structlog
from pydantic import AwareDatetime, BaseModel, Field, StringConstraints

from fanlight.shared import limits
from fanlight.shared.auth import api_keys
from fanlight.shared.database import RowKey, Timestamp, metadata, now
from fanlight.shared.schemas import Cursor, MarketId, Page, RequestBody

audit_log = sa.Table(
    "audit_log",
    metadata,
    sa.Column("pk", RowKey, primary_key=True),
    sa.Column("at", Timestamp, nullable=False),
    # Entries hold prices, so they go with their market. Its deletion is an entry of no market.
    sa.Column("market", sa.ForeignKey("markets.id", ondelete="CASCADE")),
    sa.Column("action", sa.String, nullable=False),
    sa.Column("subject", sa.String, nullable=False, index=True),
    sa.Column("details", sa.JSON, nullable=False),
    sa.Column("key_id", sa.String),
    # Copied, since a revoked key's row is gone.
    sa.Column("key_name", sa.String),
    sa.Column("request_id", sa.String),
    sa.Column("job_id", sa.String),
    sa.Index(None, "market", "pk"),
    sqlite_autoincrement=True,
)

_Name = Annotated[str, StringConstraints(pattern=r"^[^\x00]+$", max_length=limits.ID_LENGTH)]


class AuditEntry(BaseModel):
    at: dt.datetime
    market: str | None
    action: str = Field(examples=["listing.saved"])
    subject: str = Field(description="The id of what was changed.")
    details: dict[str, Any]
    key_id: str | None = Field(description="`admin` for the admin key. Null where the server acted by itself.")
    key_name: str | None
    request_id: str | None
    job_id: str | None


class AuditQuery(RequestBody):
    market: MarketId | None = None
    action: _Name | None = Field(default=None, description="Such as `listing.saved`, or `listing` for all of its kind.")
    subject: _Name | None = None
    key_id: _Name | None = None
    request_id: _Name | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: Cursor | None = None


def record(connection: sa.Connection, market: str | None, action: str, subject: str, /, **details: Any) -> None:
    """`action` is `noun.verb`, such as `valuation_model.trained`. `details` are small, and hold no address."""
    record_each(connection, market, action, {subject: details})


def record_each(
    connection: sa.Connection, market: str | None, action: str, by_subject: Mapping[str, Mapping[str, Any]]
) -> None:
    if not by_subject:
        return
    context = structlog.contextvars.get_contextvars()
    origin = {name: context.get(name) for name in ("key_id", "request_id", "job_id")}
    key_name = connection.scalar(sa.select(api_keys.c.name).where(api_keys.c.id == origin["key_id"]))
    common = origin | {"at": now(), "market": market, "action": action, "key_name": key_name}
    rows = [common | {"subject": subject, "details": details} for subject, details in by_subject.items()]
    connection.execute(sa.insert(audit_log), rows)


def page_entries(connection: sa.Connection, markets: Collection[str] | None, query: AuditQuery) -> Page[AuditEntry]:
    """The newest first, of these markets or, with None, of all and of none."""
    log = audit_log.c
    equal = query.model_dump(include={"market", "subject", "key_id", "request_id"}, exclude_none=True)
    matching = [log[name] == value for name, value in equal.items()]
    if markets is not None:
        matching.append(log.market.in_(markets))
    if query.action:
        matching.append((log.action == query.action) | log.action.startswith(f"{query.action}.", autoescape=True))
    if query.since:
        matching.append(log.at >= _in_utc(query.since))
    if query.until:
        matching.append(log.at < _in_utc(query.until))

    total = connection.execute(sa.select(sa.func.count()).select_from(audit_log).where(*matching)).scalar_one()
    following = sa.select(audit_log).where(*matching, log.pk < int(query.cursor) if query.cursor else sa.true())
    rows = connection.execute(following.order_by(log.pk.desc()).limit(query.limit + 1)).mappings().all()
    entries = [AuditEntry.model_validate(row) for row in rows[: query.limit]]
    return Page.keyed(entries, total, [row["pk"] for row in rows])


def _in_utc(moment: dt.datetime) -> dt.datetime:
    """SQLite compares moments as text. Those at the calendar's ends have no UTC form, and no entry lies near them."""
    return moment.replace(tzinfo=dt.UTC) if moment.year in (dt.MINYEAR, dt.MAXYEAR) else moment.astimezone(dt.UTC)
