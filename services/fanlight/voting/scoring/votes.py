"""Votes as arrays, and their tally by pair of items."""

from dataclasses import dataclass, fields
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]

_MOST_DRAWS = 0.75


@dataclass(frozen=True)
class Votes:
    """In the order cast. Items and judges are numbered from 0."""

    left: Array
    right: Array
    result: Array
    """What the left item won: 1, a half or 0."""
    judge: Array
    seconds: Array
    """NaN where the time taken is unknown."""

    def __len__(self) -> int:
        return len(self.result)

    def take(self, rows: Array | slice) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def per_item(self, items: int) -> Array:
        """Each item's number of votes."""
        totals: Array = np.bincount(self.left, minlength=items) + np.bincount(self.right, minlength=items)
        return totals

    @property
    def weight(self) -> float:
        """What one vote counts for.

        A draw is half a win for each side. Between equal items, a result then varies only `1 - draws` times as much as
        a forced choice does, so it is that much more precise.
        """
        return 1 / (1 - min(np.count_nonzero(self.result == 0.5) / max(len(self), 1), _MOST_DRAWS))


@dataclass(frozen=True)
class Tally:
    """The votes summed for each pair of items, in an order that owes nothing to the order of the votes."""

    meetings: sparse.csr_array
    """Weighted votes, above the diagonal."""
    first: Array
    second: Array
    outcomes: Array
    """Each item's losses, draws and wins."""
    points: Array
    """Each item's weighted wins."""

    @classmethod
    def of(cls, votes: Votes, items: int) -> Self:
        # Sorting one key per vote is faster than letting SciPy sum the duplicates, and the more so the narrower it is.
        left, right = (side.astype(np.min_scalar_type(max(items, 256) ** 2)) for side in (votes.left, votes.right))
        pairs, counts = np.unique(np.minimum(left, right) * items + np.maximum(left, right), return_counts=True)
        starts = pairs.searchsorted(np.arange(items + 1, dtype=pairs.dtype) * items)
        first = np.arange(items).repeat(np.diff(starts))
        second = (pairs - first * items).astype(np.intp)
        halves, weight = (2 * votes.result).astype(np.uint8), votes.weight
        as_left, as_right = (np.bincount(3 * side + halves, minlength=3 * items) for side in (left, right))
        outcomes = as_left.reshape(items, 3) + as_right.reshape(items, 3)[:, ::-1]
        meetings = sparse.csr_array((counts * weight, second.astype(np.int32), starts.astype(np.int32)), (items, items))
        return cls(meetings, first, second, outcomes, outcomes @ [0, 0.5, 1] * weight)

    def spread(self, by_pair: Array) -> sparse.csr_array:
        """A value for each pair, laid out as `meetings` is."""
        return sparse.csr_array((by_pair, self.meetings.indices, self.meetings.indptr), self.meetings.shape)
