"""The Bradley-Terry fit: an item with the score a wins `1 / (1 + exp(b - a))` of its votes against one with b."""

from dataclasses import dataclass

import numpy as np

from fanlight.voting.scoring.curvature import Curvature
from fanlight.voting.scoring.prior import Prior
from fanlight.voting.scoring.votes import Array, Tally, Votes

_MOST_STEPS = 100
_FEW_VOTES = 4
_MOST_PRIORS = 15
_SETTLED_PRIOR = 0.02
_WIDEST_SCORE = 300
_ROUGH_SCORES = 0.05
_SETTLED_SCORES = 1e-4
"""Newton's method squares its error at each step, so the scores are far closer than their last step was."""


@dataclass(frozen=True)
class Fit:
    scores: Array
    variances: Array
    prior: Prior
    tally: Tally


def fit(votes: Votes, prior: Prior, *, fit_prior: bool = True) -> Fit:
    """The most probable scores. With `fit_prior`, the prior's widths are only a start, and the votes decide them."""
    items = len(prior.looks.pictured)
    tally, scores = Tally.of(votes, items), np.zeros(items)
    if items == 0:
        return Fit(scores, scores, prior, tally)
    if fit_prior:
        prior, scores = _likeliest_prior(tally, prior)
    scores, curvature = _climb(tally, prior, scores, None, _SETTLED_SCORES)
    return Fit(scores, curvature.variances, prior, tally)


def expected_result(differences: Array) -> Array:
    """The logistic function, by way of NumPy's `tanh`, which is several times faster than SciPy's `expit`."""
    expected: Array = 0.5 + 0.5 * np.tanh(0.5 * differences)
    return expected


def sharpness(variances: Array) -> Array:
    """Averaged over a difference that is this uncertain, the logistic curve is about this much less steep."""
    # The usual pi / 8 is the limit for great variances. Near 1, where scores mostly lie, 0.45 is closer.
    factors: Array = 1 / np.sqrt(1 + 0.45 * variances)
    return factors


def _likeliest_prior(tally: Tally, prior: Prior) -> tuple[Prior, Array]:
    """Variational empirical Bayes. Judged at the posterior's peak alone, the width can come out half what it is."""
    met = tally.meetings.sum(axis=0) + tally.meetings.sum(axis=1)
    # Each item's odds of winning are a start that saves steps.
    scores = np.log((tally.points + 1) / (met - tally.points + 1))
    scores -= scores.mean()
    steepness, total = None, float(len(tally.first))
    thinly_voted = int(np.sum((met > 0) & (met < _FEW_VOTES)))
    for _ in range(_MOST_PRIORS):
        scores, curvature = _climb(tally, prior, scores, steepness, _ROUGH_SCORES)
        variances = curvature.whole_variances, curvature.variances_along_photos()
        prior, before = prior.refitted(scores, *variances, thinly_voted), prior
        steepness = sharpness(curvature.variances_of_pairs(tally.first, tally.second))
        total, steeper = steepness.sum(), total
        changes = [prior.own / before.own, prior.seen / before.seen, (total + 1) / (steeper + 1)]
        if np.allclose(changes, 1, rtol=_SETTLED_PRIOR):
            break
    return prior, scores


def _climb(
    tally: Tally, prior: Prior, scores: Array, steepness: Array | None, settled: float
) -> tuple[Array, Curvature]:
    """Newton's method, on a concave posterior. `steepness` flattens each pair's logistic curve."""
    meetings, as_second = tally.meetings.data, tally.meetings.sum(axis=0)
    weights = meetings if steepness is None else meetings * steepness

    def slope_at(scores: Array) -> tuple[Array, Array]:
        """The first item's chance in each pair, and the gradient of the log posterior."""
        chances = _chances(tally, scores, steepness)
        won = tally.spread(meetings * chances)
        return chances, tally.points - won.sum(axis=1) - (as_second - won.sum(axis=0)) - prior.pull(scores)

    chances, slope = slope_at(scores)
    for _ in range(_MOST_STEPS):
        curvature = Curvature(tally.spread(weights * chances * (1 - chances)), prior)
        step = curvature.solve(slope)
        if np.abs(step).max() < settled:
            return scores + step, curvature
        uphill = slope @ step
        chances, slope = slope_at(scores + step)
        # Where the curvature was slight, a whole step can land far beyond the top.
        while slope @ step < -uphill / 2:
            step, uphill = step / 2, uphill / 2
            chances, slope = slope_at(scores + step)
        scores = scores + step
    return scores, curvature


def _chances(tally: Tally, scores: Array, steepness: Array | None) -> Array:
    if steepness is not None:
        return expected_result(steepness * (scores[tally.first] - scores[tally.second]))
    # The plain curve takes one exponential for each item, in place of one for each pair.
    strengths = np.exp(scores.clip(-_WIDEST_SCORE, _WIDEST_SCORE))
    chances: Array = strengths[tally.first]
    chances /= chances + strengths[tally.second]
    return chances
