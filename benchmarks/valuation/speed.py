"""Usage: python -m benchmarks.valuation.speed. King County over HTTP, beside bare XGBoost in this process."""

import statistics
import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
import xgboost

from benchmarks.figures import Figure, report
from benchmarks.harness import Server
from benchmarks.measuring import at_both_sizes, median_seconds, seconds
from benchmarks.valuation.datasets import KING_COUNTY
from benchmarks.valuation.markets import ITEMS_PER_REQUEST, answer
from fanlight.shared.database import chunks

HOMES = 10_000
BATCH_RUNS = 5
SINGLE_RUNS = 50


def measure_speed(server: Server, count: int) -> Iterator[Figure]:
    """The sales grow with the homes to value. The targets are for the real sales."""
    split, times = next(KING_COUNTY.splits()), count // HOMES
    split = replace(split, train=pl.concat([split.train, *(_varied(split.train, seed) for seed in range(1, times))]))
    market, references = split.open_market(server, "speed"), []

    def compare(name: str, ours: float, reference: float, at_most: float) -> Iterator[Figure]:
        yield Figure(f"{name}: ms", 1000 * ours, ",.1f")
        yield Figure("  reference XGBoost", 1000 * reference, ",.1f")
        yield Figure("  times the reference", ours / reference, ".1f", at_most=at_most if times == 1 else np.inf)

    ours, theirs = seconds(market.train), seconds(lambda: references.append(split.fit_reference()))
    yield from compare(f"training on {split.train.height:,}{' mostly synthetic' * (times > 1)} sales", ours, theirs, 20)

    reference = references[0].get_booster()
    homes = split.test.sample(count, with_replacement=True, seed=0)
    items, features = split.load_unpriced(market, homes), KING_COUNTY.features(homes)
    answer(market.post_valuations(items[:1]))  # Loads the model.

    def value_all() -> None:
        for some in chunks(items, ITEMS_PER_REQUEST):
            market.post_valuations(some, explain=False).raise_for_status()

    ours, theirs = (median_seconds(run, BATCH_RUNS) for run in (value_all, lambda: reference.inplace_predict(features)))
    yield from compare(f"valuing {count:,} stored homes", ours, theirs, 10)

    def explain(row: int) -> object:
        return market.post_valuations([items[row]]).raise_for_status()

    def shap(row: int) -> object:
        return reference.predict(xgboost.DMatrix(features[row : row + 1]), pred_contribs=True)

    ours, theirs = (statistics.median(seconds(run, row) for row in range(SINGLE_RUNS)) for run in (explain, shap))
    yield from compare("one explained valuation", ours, theirs, 2)


def _varied(sales: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Synthetic homes: each a little apart from a real one, in place, size and price."""
    north, east, size, price = map(pl.Series, np.random.default_rng(seed).normal(size=(4, sales.height)))
    return sales.with_columns(
        pl.col("id") + seed * 10**10,
        pl.col("lat") + 0.002 * north,
        pl.col("long") + 0.003 * east,
        (pl.col("sqft_living") * (0.05 * size).exp()).cast(sales["sqft_living"].dtype),
        (pl.col("price") * (0.03 * size + 0.1 * price).exp()).round().cast(sales["price"].dtype),
    )


if __name__ == "__main__":
    sys.exit(report(at_both_sizes("Valuation: {} homes", measure_speed, HOMES)))
