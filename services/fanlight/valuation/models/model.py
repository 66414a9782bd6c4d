"""A trained model: one fit on all sales for new homes, and one for each fold, for the homes in that fold."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from fanlight.shared.saved import Array, Frame, Saved
from fanlight.valuation.models.evidence import Baseline, Evidence, Sales, Subjects, Witness
from fanlight.valuation.models.intervals import Calibration, risk_factors
from fanlight.valuation.models.members import Hedonic, Member
from fanlight.valuation.models.regression_table import for_valuing
from fanlight.valuation.preparation.design import DATE, Encoded
from fanlight.valuation.preparation.encoder import Encoder, Reading
from fanlight.valuation.preparation.homes import NO_HOME, Clues, Homes
from fanlight.valuation.preparation.outlines import OutlineEncoder
from fanlight.valuation.preparation.properties import Properties

_ROWS_AT_A_TIME = 16_384
_MOST_THREADS = 4
# Calibration values each sale amid earlier and later ones. A valuation has only earlier ones, and errs this much more.
_FORESIGHT = 1.04


class Fit(Saved, frozen=True):
    baseline: Baseline
    members: list[Member]
    weights: list[float]

    def predict(self, evidence: Evidence) -> Array:
        """The log price, less the index."""
        prediction: Array = np.array(self.weights) @ [member.predict(evidence) for member in self.members]
        return prediction


@dataclass(frozen=True)
class Estimate:
    """For some rows of a batch, all valued by the same fit."""

    rows: Array
    fit: Fit
    witness: Witness
    subjects: Subjects
    evidence: Evidence
    levels: Array
    """Of the index."""
    log_values: Array
    fsd: Array

    def lines(self) -> Array:
        """What each line adds to the log value of the typical home at the last sale."""
        explained = [member.explain(self.evidence) for member in self.fit.members]
        lines = np.tensordot(self.fit.weights, explained, 1)
        lines[:, self.evidence.layout.line(DATE)] += self.levels
        return lines


class Model(Saved, frozen=True):
    format: Literal[1] = 1
    encoder: Encoder
    known_columns: list[str]
    """The columns that the sales had, whether the model uses them or not."""
    records: Frame
    """`listing_id`, `price` and `date` of each of `sales`."""
    sales: Sales
    homes: Homes
    folds: Array
    """Of each home."""
    fits: list[Fit]
    """One that has not seen each fold, then the one that has seen them all."""
    calibration: Calibration
    first_day: int | None
    last_day: int | None
    """The days that the model can value at. None where the sales have no dates."""
    outlines: OutlineEncoder | None = None

    def subjects(self, properties: Properties, reading: Reading, days: Array) -> Subjects:
        encoded = self.encoder.encode(reading, self.encoder.signals(properties))
        for member in self.fits[-1].members:
            if isinstance(member, Hedonic):
                encoded = for_valuing(encoded, self.encoder, reading, member.regression)
        homes = self.homes.find(Clues.of(reading, encoded.photos, self.encoder.photos))
        return Subjects(encoded, days, homes, type_codes(self.encoder, encoded))

    def estimate(self, subjects: Subjects, at_a_time: int = _ROWS_AT_A_TIME, cores: int = 1) -> Iterator[Estimate]:
        """A home that is among the sales is valued by the fit that has not seen it."""
        choices = np.where(subjects.homes == NO_HOME, len(self.fits) - 1, self.folds[subjects.homes])
        parts = [
            (self.fits[choice], self._witness(choice), rows)
            for choice in np.unique(choices).tolist()
            for rows in batches(np.flatnonzero(choices == choice), at_a_time)
        ]
        if cores == 1 or len(choices) <= at_a_time:
            yield from (self._estimate(subjects, *part) for part in parts)
        else:
            # Most of the work is in NumPy, SciPy and XGBoost, which let go of Python's global lock.
            with ThreadPoolExecutor(min(cores, _MOST_THREADS)) as pool:
                yield from pool.map(lambda part: self._estimate(subjects, *part), parts)

    def _estimate(self, subjects: Subjects, fit: Fit, witness: Witness, rows: Array) -> Estimate:
        some = subjects if len(rows) == len(subjects.days) else subjects.take(rows)
        evidence = witness.gather(some)
        levels = fit.baseline.level(some)
        fsd = self.calibration.fsd(risk_factors(evidence), fit.baseline.known_variance(some, evidence))
        fsd *= 1 if self.first_day is None else _FORESIGHT
        return Estimate(rows, fit, witness, some, evidence, levels, fit.predict(evidence) + levels, fsd)

    @cached_property
    def usually_pictured(self) -> bool:
        return bool(self.sales.pictured.mean() > 0.5)

    @cached_property
    def decimals(self) -> int:
        """Money is rounded to whole units where prices are large numbers, and otherwise to cents or finer."""
        digits = math.floor(self.fits[-1].baseline.additive.base / math.log(10))
        return 0 if digits >= 4 else max(2, 4 - digits)

    @cached_property
    def _witnesses(self) -> dict[int, Witness]:
        return {}

    def _witness(self, choice: int) -> Witness:
        if choice not in self._witnesses:
            self._witnesses[choice] = Witness(self.fits[choice].baseline, self.sales, np.flatnonzero(self.sales.sound))
        return self._witnesses[choice]


def batches(rows: Array, size: int = _ROWS_AT_A_TIME) -> Iterator[Array]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


def type_codes(encoder: Encoder, encoded: Encoded) -> Array:
    names = [column.name for column in encoder.categories]
    if "property_type" in names:
        return encoded.design.codes[:, names.index("property_type")]
    return np.full(len(encoded), -1, np.int32)
