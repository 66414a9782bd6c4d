"""The API objects that several services share."""

import datetime as dt
from collections.abc import Sequence
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, StringConstraints
from pydantic_core import CoreSchema

from fanlight.shared.errors import Problem
from fanlight.shared.fields import AreaUnit, MarketKind

T = TypeVar("T")

MARKET_ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
MarketId = Annotated[str, StringConstraints(pattern=MARKET_ID_PATTERN)]
Cursor = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,18}$")]
Role = Literal["read", "write", "admin"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]


def _stop_at_first_fault(schema: object) -> None:
    """In every list and mapping. A large body can hold millions of faults, and listing them takes gigabytes."""
    if isinstance(schema, dict) and schema.get("type") in ("list", "dict"):
        schema["fail_fast"] = True
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        _stop_at_first_fault(part)


class RequestBody(BaseModel):
    """A misspelt field is an error, never a filter or an option that is silently ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _stop_at_first_fault(handler.resolve_ref_schema(schema))
        return schema


class Items(BaseModel, Generic[T]):
    items: list[T]


class Page(Items[T], Generic[T]):
    total: int = Field(description="How many match, over all pages.")
    next_cursor: str | None = Field(description="Send it as `cursor` for the next page. Null on the last.")

    @classmethod
    def of(cls, items: list[T], total: int, end: int) -> Self:
        """A page whose cursor is an offset. `end` is that of the next page."""
        return cls(items=items, total=total, next_cursor=str(end) if end < total else None)

    @classmethod
    def keyed(cls, items: list[T], total: int, keys: Sequence[int]) -> Self:
        """A page whose cursor is its last item's key. `keys` has one more than `items` if another page follows."""
        return cls(items=items, total=total, next_cursor=str(keys[len(items) - 1]) if len(keys) > len(items) else None)


class FailedFile(BaseModel):
    """The entry of a batch for a file that could not be used."""

    name: str
    error: Problem


class RejectedRow(BaseModel):
    row: int = Field(description="The row's number in a spreadsheet, or its line in JSON Lines.")
    reason: str


class Market(BaseModel, frozen=True):
    id: str = Field(examples=["sample"])
    uid: str = Field(description="Differs from that of an earlier market with the same id.")
    currency: str = Field(examples=["USD"])
    area_unit: AreaUnit
    kind: MarketKind
    synthetic: bool = Field(description="The listings are generated, not real.")

    @property
    def folder(self) -> str:
        """The key under which services keep this market's files. It goes when the market does."""
        return f"markets/{self.uid}"


class Job(BaseModel):
    id: str
    name: str = Field(examples=["listings.import"])
    market: str | None
    state: JobState
    progress: float = Field(description="From 0 to 1.")
    message: str | None = Field(description="What the job is doing.")
    result: dict[str, Any] | None = Field(description="Set once the job has succeeded.")
    error: Problem | None = Field(description="Set once the job has failed.")
    request_id: str | None = Field(description="Of the request that started the job. The job's log lines carry it.")
    created_at: dt.datetime
    finished_at: dt.datetime | None

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")


class KeyRequest(RequestBody):
    name: str = Field(min_length=1, max_length=200, description="Who or what uses the key.", examples=["website"])
    role: Role = "read"
    markets: list[MarketId] | None = Field(
        default=None, min_length=1, max_length=1000, description="Leave out for all.", examples=[["sample"]]
    )


class Key(BaseModel):
    id: str
    name: str
    role: Role
    markets: list[str] | None = Field(description="The markets that the key is limited to. Null means all.")
    created_at: dt.datetime


class NewKey(Key):
    key: str = Field(description="The secret. Only its hash is stored, so it is shown this once.")
