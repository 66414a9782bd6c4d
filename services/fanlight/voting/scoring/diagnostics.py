"""How far a study's scores, and each of its judges, can be trusted."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from fanlight.voting.scoring.bradley_terry import Fit, expected_result, fit
from fanlight.voting.scoring.prior import Looks, Prior
from fanlight.voting.scoring.votes import Array, Tally, Votes

_FEWEST_ITEMS = 4


@dataclass(frozen=True)
class Records:
    """By item."""

    wins: Array
    draws: Array
    losses: Array
    component: Array
    """Items that no chain of votes joins are in different components. The largest is 1, and 0 is for no votes."""

    @classmethod
    def of(cls, tally: Tally) -> "Records":
        losses, draws, wins = tally.outcomes.T
        labels = connected_components(tally.meetings, directed=False)[1]
        places = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
        component = np.where(wins + draws + losses > 0, places[labels] + 1, 0)
        return cls(wins, draws, losses, component)

    @property
    def votes(self) -> Array:
        votes: Array = self.wins + self.draws + self.losses
        return votes

    @property
    def unbeaten(self) -> Array:
        unbeaten: Array = (self.wins > 0) & (self.wins == self.votes)
        return unbeaten


def reliability(fitted: Fit, voted: Array) -> float:
    """Scale separation reliability: one minus the mean squared standard error over the variance of the scores.

    Published figures take the variance of estimates that no prior has shrunk. Shrinking takes the mean squared
    standard error out of the scores' variance, so it is put back.
    """
    if not voted.any():
        return 0.0
    error = fitted.variances[voted].mean()
    return float(1 - error / (fitted.scores[voted].var() + error))


def split_half(votes: Votes, fitted: Fit) -> float | None:
    """The Spearman-Brown corrected correlation between the scores from two random halves of the votes.

    The halves get no help from photos, which would make them agree whatever the judges did.
    """
    items = len(fitted.scores)
    ordered = np.argsort((votes.left.astype(np.int64) * items + votes.right) * 3 + (2 * votes.result).astype(int))
    halves = [votes.take(rows) for rows in np.array_split(np.random.default_rng(0).permutation(ordered), 2)]
    in_both = (halves[0].per_item(items) > 0) & (halves[1].per_item(items) > 0)
    if in_both.sum() < _FEWEST_ITEMS:
        return None
    prior = Prior(Looks.none(items), own=fitted.prior.width**2)
    agreement = correlation(*(fit(half, prior, fit_prior=False).scores[in_both] for half in halves))
    return None if agreement is None else max(0.0, 2 * agreement / (1 + abs(agreement)))


def correlation(one: Array, other: Array) -> float | None:
    return float(np.corrcoef(one, other)[0, 1]) if min(one.std(), other.std()) > 1e-9 else None


def votes_needed(votes: int, reached: float, target: float) -> int | None:
    """More votes to reach a reliability, by the Spearman-Brown formula: its odds grow as the votes do."""
    if reached < 0.05:
        return None
    return max(0, math.ceil(votes * (target * (1 - reached) / (reached * (1 - target)) - 1)))


def by_judge(votes: Votes, scores: Array, weight: float) -> pl.DataFrame:
    """A row for each `judge` who has voted. `weight` is that of the votes behind the scores."""
    expected = expected_result(scores[votes.left] - scores[votes.right])
    swapped = votes.left > votes.right
    frame = pl.DataFrame(
        {
            "judge": votes.judge,
            "first": np.minimum(votes.left, votes.right),
            "second": np.maximum(votes.left, votes.right),
            "answer": np.where(swapped, 1 - votes.result, votes.result),
            "surprise": votes.result - expected,
            "variance": np.maximum(expected * (1 - expected) / weight, 1e-9),
            "seconds": votes.seconds,
        },
        nan_to_null=True,
    )
    again = pl.col("judge", "first", "second")
    repeated = pl.when(pl.all_horizontal(again == again.shift())).then(pl.col("answer") == pl.col("answer").shift())
    surprise, variance = pl.col("surprise"), pl.col("variance").sum()
    return (
        frame.sort("judge", "first", "second", maintain_order=True)
        .with_columns(agreed=repeated)
        .group_by("judge", maintain_order=True)
        .agg(
            votes=pl.len(),
            draw_share=(pl.col("answer") == 0.5).mean(),
            infit=(surprise**2).sum() / variance,
            side_bias=surprise.mean(),
            side_bias_z=surprise.sum() / variance.sqrt(),
            median_seconds=pl.col("seconds").median(),
            repeats=pl.col("agreed").count(),
            self_consistency=pl.col("agreed").mean(),
        )
    )
