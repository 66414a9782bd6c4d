"""Fitting what all model kinds share: the additive model, the index and the kriging of nearby sales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fanlight.shared.saved import Array
from fanlight.valuation.market_index.fitting import fit_index, own_index
from fanlight.valuation.market_index.index import MarketIndex
from fanlight.valuation.models.evidence import Baseline, Witness
from fanlight.valuation.models.model import batches
from fanlight.valuation.models.nearby import Geometry, Kernel
from fanlight.valuation.models.ridge import RidgeFit, fit_ridge, robust_deviation
from fanlight.valuation.options import TrainingOptions
from fanlight.valuation.preparation.photos import Family
from fanlight.valuation.training.dataset import Dataset

_OUTLIER = 4.0


@dataclass(frozen=True)
class FittedBaseline:
    baseline: Baseline
    witness: Witness
    """Over the sales that the baseline learned from."""
    ridge: RidgeFit
    rows: Array


def fit_additive(
    data: Dataset, rows: Array, options: TrainingOptions, families: Sequence[Family]
) -> tuple[RidgeFit, MarketIndex]:
    """The additive model, and the index of what it leaves."""
    subjects, dated = data.subjects.take(rows), data.dated[rows]
    encoded, days, regions = subjects.encoded, subjects.days, subjects.encoded.design.regions
    all_days = data.sales.days[data.dated]
    index = MarketIndex.flat(data.sales.days.max())
    if options.index:
        index = own_index(options.index, data.encoder.region_names, all_days, options.projection_days)
    moves = options.adjust_for_time and not options.index and dated.any()
    target = data.log_prices[rows] - index.level(days, regions)
    ridge = fit_ridge(encoded, days * moves, target, data.encoder, families)
    if not moves:
        return ridge, index

    residuals = target - ridge.additive.predict(encoded) - ridge.time_effects + ridge.optimism
    residuals = _tamed(residuals)
    levels = ridge.time_effects + residuals
    index = fit_index(
        days[dated], levels[dated], regions[dated], residuals.var(), all_days.max(), options.projection_days
    )
    base = ridge.additive.base + float(np.mean(levels - index.level(days, regions)))
    return replace(ridge, additive=ridge.additive.replace(base=base)), index


def fit_baseline(
    data: Dataset, rows: Array, options: TrainingOptions, families: Sequence[Family], kernel: Kernel | None
) -> FittedBaseline:
    """Learn from `rows` alone. Without a kernel, tune one."""
    ridge, index = fit_additive(data, rows, options, families)
    sales, additive = data.sales, ridge.additive
    terms = additive.terms(sales.design, sales.pictured)
    photo_effects = additive.photo_effects(data.subjects.encoded.photos).sum(axis=1)
    residuals = data.log_prices - index.level(sales.days, sales.design.regions)
    residuals -= additive.base + terms.sum(axis=1) + photo_effects
    limit = _OUTLIER * robust_deviation(residuals[rows])
    baseline = Baseline(
        additive=additive,
        index=index,
        geometry=Geometry.fit(sales.design.take(rows), terms[rows], additive.spreads, sales.layout),
        kernel=kernel or Kernel(),
        residuals=residuals.clip(-limit, limit).astype(np.float32),
        photo_effects=photo_effects.astype(np.float32),
    )
    witness = Witness(baseline, sales, rows)
    if kernel is None:
        witness.baseline = baseline = baseline.replace(kernel=Kernel().tuned(witness.pool, baseline.residuals))
    return FittedBaseline(baseline, witness, ridge, rows)


def what_is_left(data: Dataset, fitted: FittedBaseline) -> tuple[Array, Array]:
    """For each sale learned from: its features, and its residual as if it had not been."""
    features, residuals = [], []
    for positions in batches(np.arange(len(fitted.rows))):
        rows, optimism = fitted.rows[positions], fitted.ridge.optimism[positions]
        subjects = data.subjects.take(rows)
        evidence = fitted.witness.gather(subjects)
        features.append(evidence.features(optimism, fitted.ridge.photo_optimism[positions]))
        prediction = evidence.additive - optimism + evidence.nearby + fitted.baseline.level(subjects)
        residuals.append(data.log_prices[rows] - prediction)
    return np.concatenate(features), np.concatenate(residuals)


def _tamed(residuals: Array) -> Array:
    limit = _OUTLIER * robust_deviation(residuals)
    return residuals.clip(-limit, limit)
