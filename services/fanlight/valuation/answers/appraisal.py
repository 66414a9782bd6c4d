"""Valuing a batch of homes: one answer or one error for each."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fanlight.shared.errors import InvalidInputError
from fanlight.valuation.answers.checks import refusals, valuation_date, warnings
from fanlight.valuation.answers.comparables import Choice, Comparer, SaleSource
from fanlight.valuation.answers.contributions import Json, contributions
from fanlight.valuation.models.model import Estimate, Model
from fanlight.valuation.preparation.homes import NO_HOME
from fanlight.valuation.preparation.properties import Properties, day_number

_GRADES = np.array(["high", "medium", "low"])
_GRADE_LIMITS = (0.13, 0.20)
_UNDATED = "The model's sales have no dates, so the date does not change the value."
_EXPLAINED_AT_A_TIME = 256
_VALUED_AT_A_TIME = 2_048


class Wish(Choice, Protocol):
    @property
    def date(self) -> dt.date | None: ...


@dataclass(frozen=True)
class Explanation:
    comparables: int
    source: SaleSource


def appraise(
    model: Model,
    properties: Properties,
    wishes: Sequence[Wish],
    coverage: float,
    today: dt.date,
    explanation: Explanation | None,
    cores: int = 1,
) -> list[Json | InvalidInputError]:
    """Each answer has the shape of a `Valuation`, less its `listing_id`. Plain dicts keep large batches quick."""
    multiplier = model.calibration.multiplier(coverage)
    asked = [wish.date for wish in wishes]
    resolved = {date: valuation_date(model, date, today) for date in set(asked)}
    days = {date: day_number(used if isinstance(used, dt.date) else today) for date, used in resolved.items()}
    properties, of_outlines = model.outlines.apply(properties) if model.outlines else (properties, {})
    reading = model.encoder.read(properties.table)
    subjects = model.subjects(properties, reading, np.array([days[date] for date in asked], np.float64))
    notes = warnings(model, reading, properties)
    notes |= {row: [*own, *notes.get(row, ())] for row, own in of_outlines.items()}
    if model.last_day is None:
        notes = {row: [*notes.get(row, ()), *[_UNDATED] * bool(date)] for row, date in enumerate(asked)}

    answers: dict[int, Json | InvalidInputError] = {}
    for estimate in model.estimate(subjects, _EXPLAINED_AT_A_TIME if explanation else _VALUED_AT_A_TIME, cores):
        half_widths = multiplier * estimate.fsd
        money = np.exp(estimate.log_values + np.outer([0, -1, 1], half_widths)).round(model.decimals)
        fsd, rows = estimate.fsd.round(4), estimate.rows.tolist()
        grades, own = _GRADES[np.searchsorted(_GRADE_LIMITS, fsd)], estimate.subjects.homes != NO_HOME
        figures = zip(rows, *money.tolist(), fsd.tolist(), grades.tolist(), own.tolist(), strict=True)
        found: list[Json] = [
            {
                "value": value,
                "low": low,
                "high": high,
                "date": resolved[asked[row]],
                "fsd": deviation,
                "confidence": grade,
                "own_sale_excluded": seen,
                "warnings": notes.get(row, []),
            }
            for row, value, low, high, deviation, grade, seen in figures
        ]
        answers.update(zip(rows, found, strict=True))
        if explanation:
            facts, choices = reading.table[estimate.rows].to_dicts(), [wishes[row] for row in rows]
            answers.update(zip(rows, _explained(model, estimate, found, facts, choices, explanation), strict=True))
    for row, refusal in refusals(model.encoder, reading, properties).items():
        answers[row] = InvalidInputError(" ".join([str(refusal), *of_outlines.get(row, ())]))
    return [
        error if isinstance(error := resolved[date], InvalidInputError) else answers[row]
        for row, date in enumerate(asked)
    ]


def _explained(
    model: Model,
    estimate: Estimate,
    answers: list[Json],
    facts: list[Json],
    choices: list[Wish],
    explanation: Explanation,
) -> list[Json | InvalidInputError]:
    values = np.array([answer["value"] for answer in answers])
    parts = contributions(
        model.sales.layout, estimate.lines(), estimate.subjects.encoded.photos.slots > 0, values, facts, model.decimals
    )
    sales = Comparer(model, estimate, explanation.source).compare(choices, facts, explanation.comparables)
    return [
        listed if isinstance(listed, InvalidInputError) else answer | {"contributions": lines, "comparables": listed}
        for answer, lines, listed in zip(answers, parts, sales, strict=True)
    ]
