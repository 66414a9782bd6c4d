"""The terms of a hedonic regression. A term is data that names a column; nothing in it is ever evaluated."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, Field, model_validator

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError

SALES_PER_PARAMETER = 5
DEFAULT_PARAMETERS = 400
DEFAULT_LEVELS = 100
SALES_PER_LEVEL = 5
SALES_FOR_CURVES = 200

_PROPORTIONAL = ("living_area", "plot_area")
_CURVED = ("year_built", "floor", "latitude", "longitude")


class Term(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    column: str = Field(max_length=limits.TEXT_LENGTH, examples=["living_area"])
    kind: Literal["linear", "log", "category"] = "linear"
    degree: int = Field(default=1, ge=1, le=4, description="The highest power of the number, or of its log.")
    reference: str | None = Field(
        default=None, description="The level that a category's others are compared with. By default, the commonest."
    )
    min_count: int = Field(default=1, ge=1, description="A category's levels with fewer sales are pooled.")

    @model_validator(mode="after")
    def _options_suit_the_kind(self) -> Self:
        if self.kind == "category" and self.degree != 1:
            raise ValueError("a category has no degree")
        if self.kind != "category" and (self.reference is not None or self.min_count != 1):
            raise ValueError("reference and min_count apply to the kind 'category' only")
        return self

    def numbers(self, table: pl.DataFrame) -> NDArray[np.float64]:
        """The column or its log, with NaN where that is unknown."""
        values = self._of(table).cast(pl.Float64, strict=False).to_numpy()
        usable = np.isfinite(values) & ((values > 0) | (self.kind != "log"))
        values = np.where(usable, values, np.nan)
        return np.log(values) if self.kind == "log" else values

    def labels(self, table: pl.DataFrame) -> pl.Series:
        """The column as text, in which 3 and 3.0 are one level."""
        column = self._of(table)
        if column.dtype.is_float():
            return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return column.cast(pl.String)

    def _of(self, table: pl.DataFrame) -> pl.Series:
        if self.column not in table:
            return pl.repeat(None, table.height, dtype=pl.String, eager=True)
        return table.get_column(self.column)


class Setting(BaseModel, frozen=True, extra="forbid"):
    """One of a series of nested regressions."""

    name: str = Field(max_length=limits.ID_LENGTH)
    terms: list[Term] = Field(
        min_length=1, fail_fast=True, description="Added to the terms of the settings before this one."
    )


def check_terms(table: pl.DataFrame, terms: list[Term]) -> None:
    seen = set()
    for term in terms:
        if term.column not in table:
            known = ", ".join(table.columns[:50])
            raise InvalidInputError(f"The model has no column {term.column!r}. Its columns include: {known}.")
        if term.column in seen:
            raise InvalidInputError(f"{term.column!r} has two terms. Give one, with a degree if it should curve.")
        seen.add(term.column)
        dtype = table.get_column(term.column).dtype
        if term.kind != "category" and not (dtype.is_numeric() or dtype in (pl.Boolean, pl.Null)):
            raise InvalidInputError(f"{term.column!r} does not hold numbers, so its term needs the kind 'category'.")


def estimable_terms(table: pl.DataFrame, terms: Sequence[Term]) -> list[Term]:
    """For a fit on part of the sales, which may lack a sparse column or a rare reference level."""
    usable = []
    for term in terms:
        if term.kind != "category":
            usable += [term] * bool(np.isfinite(term.numbers(table)).any())
        elif (labels := term.labels(table)).count():
            usable.append(term if term.reference in labels else term.model_copy(update={"reference": None}))
    return usable


def default_terms(table: pl.DataFrame) -> list[Term]:
    """A term for each column that varies, in the table's order, for as long as there are sales to estimate them."""
    budget = min(DEFAULT_PARAMETERS, max(1, table.height // SALES_PER_PARAMETER))
    terms = []
    for column in sorted(table.iter_columns(), key=lambda column: column.name != "living_area"):
        known = column.fill_nan(None).drop_nulls() if column.dtype.is_float() else column.drop_nulls()
        if len(known) < SALES_PER_LEVEL or known.n_unique() < 2:
            continue
        term, parameters = _number_term(known) if known.dtype.is_numeric() else _category_term(known)
        cost = parameters + (len(known) < len(column))
        if parameters and cost <= budget:
            terms.append(term)
            budget -= cost
    return terms


def _number_term(known: pl.Series) -> tuple[Term, int]:
    # A few zeros, such as flats with no plot, get the coefficient of an unknown value.
    if known.name in _PROPORTIONAL and (known > 0).sum() > len(known) / 2:
        return Term(column=known.name, kind="log"), 1
    if known.name in _CURVED:
        degree = 2 if len(known) >= SALES_FOR_CURVES else 1
        return Term(column=known.name, degree=degree), degree
    long_tailed = (known > 0).all() and known.n_unique() > 20 and (known.skew() or 0) > 1
    return Term(column=known.name, kind="log" if long_tailed else "linear"), 1


def _category_term(known: pl.Series) -> tuple[Term, int]:
    counts = known.unique_counts().sort(descending=True).to_numpy()
    min_count = max(SALES_PER_LEVEL, counts[DEFAULT_LEVELS] + 1 if len(counts) > DEFAULT_LEVELS else 0)
    common = int(np.sum(counts >= min_count))
    return Term(column=known.name, kind="category", min_count=min_count), min(common, len(counts) - 1)
