"""The few terms that requests, results and reports share. Clients import them, so this imports nothing slow."""

from typing import Literal

from pydantic import BaseModel, Field

MemberKind = Literal["ridge", "xgboost", "comparables", "neural", "hedonic"]
ModelKind = Literal["auto", MemberKind]


class LeftOutColumn(BaseModel):
    column: str
    kind: str = Field(examples=["list_price", "identifier", "derived_from_price", "excluded", "uninformative"])
    reason: str
