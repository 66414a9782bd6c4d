"""The options that settle what a file leaves open."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from fanlight.shared.tables.date_readings import DateOrder
from fanlight.shared.tables.numbers import DecimalMark


class TableOptions(BaseModel):
    """Settles what a file leaves open. An error names the option when one is needed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    date_order: DateOrder | None = Field(default=None, description="How to read dates like 01/02/2024.")
    decimal: DecimalMark | None = Field(default=None, description="The decimal mark, for numbers like 1.234.")
    sheet: str | None = Field(default=None, coerce_numbers_to_str=True, description="The worksheet's name.")
    header_row: int | None = Field(default=None, ge=1, le=1000, description="The row of column names, from 1.")
    separator: Literal[",", ";", "\t", "|"] | None = Field(default=None, description="What parts a CSV file's cells.")
    encoding: str | None = Field(default=None, description="A text file's encoding.", examples=["cp1250"])

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is not a known text encoding") from None
        return encoding
