"""Simulated judges, for the demo's study and for the benchmarks."""

import numpy as np
from numpy.typing import NDArray

_DRAW_BAND = 0.4


def logistic_answers(leads: float | NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.str_]:
    """What judges answer who see the left item's true lead, in logits, with logistic noise."""
    seen = rng.logistic(leads)
    return np.where(np.abs(seen) < _DRAW_BAND, "draw", np.where(seen > 0, "left", "right"))
