"""The posterior's precision matrix, and what is needed of its inverse.

It is a sparse matrix, from the votes and the items' own parts, less a few directions for the photos. The sparse part is
inverted exactly for a small study, and probed by conjugate gradients for a large one. The photos' part is always exact.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack

from fanlight.voting.scoring.prior import Prior
from fanlight.voting.scoring.votes import Array

EXACT_ITEMS = 1_500

_PROBES = 48
_MOST_STEPS = 1_000


class Curvature:
    def __init__(self, information: sparse.csr_array, prior: Prior) -> None:
        """`information` is what each pair's votes say of its difference, above the diagonal."""
        self._pairs, self._relief, self._basis = information, prior.relief, prior.looks.basis
        self._diagonal = information.sum(axis=0) + information.sum(axis=1) + prior.diagonal
        self._items, self._mirrored = len(self._diagonal), information.T

    def solve(self, side: Array) -> Array:
        def times(columns: Array) -> Array:
            return np.asarray(self._times(columns) - self._basis @ (self._relief[:, None] * (self._basis.T @ columns)))

        return _conjugate_gradients(times, self._diagonal, side[:, None], 1e-4)[:, 0]

    @cached_property
    def variances(self) -> Array:
        """Of each score's difference from the mean score. No vote says anything of the mean itself."""
        # A score is never surer than it would be if all others were known.
        least = (1 - 2 / self._items) / self._diagonal
        bounded: Array = np.maximum(self.whole_variances - self._through_the_mean, np.maximum(least, 0))
        return bounded

    @cached_property
    def whole_variances(self) -> Array:
        """Of the scores themselves. In a large study each is an estimate without bias."""
        solved, _, coupling = self._photos
        whole: Array = self._sparse_variances + np.einsum("ij,ij->i", solved @ coupling, solved)
        return whole

    def variances_of_pairs(self, first: Array, second: Array) -> Array:
        """Of the differences, roughly: an item follows another by the share of its evidence that ties it to it."""
        ties = self._pairs.data
        apart: Array = self.variances[first] * (1 - ties / self._diagonal[second])
        apart += self.variances[second] * (1 - ties / self._diagonal[first])
        return apart

    def variances_along_photos(self) -> Array:
        _, along, coupling = self._photos
        return np.asarray(along.diagonal() + np.einsum("ij,ij->i", along @ coupling, along))

    @property
    def _through_the_mean(self) -> Array:
        """What the mean score adds to each score's variance."""
        solved, _, coupling = self._photos
        with_mean = self._sparse_with_mean + solved @ (coupling @ solved.mean(axis=0))
        added: Array = 2 * with_mean - with_mean.mean()
        return added

    @cached_property
    def _sparse_with_mean(self) -> Array:
        return self._solve_sparse(np.full((self._items, 1), 1 / self._items), 1e-8)[:, 0]

    @cached_property
    def _photos(self) -> tuple[Array, Array, Array]:
        """The terms of the Woodbury identity: the inverse is the sparse part's plus `solved @ coupling @ solved.T`."""
        solved = self._solve_sparse(self._basis, 1e-7)
        along = self._basis.T @ solved
        return solved, along, np.linalg.inv(np.diag(1 / self._relief) - along)

    @property
    def _sparse_variances(self) -> Array:
        if self._items <= EXACT_ITEMS:
            return np.asarray(np.einsum("ij,ij->i", self._inverse_root, self._inverse_root))
        # A diagonal can be read off the product with one random sign a row, as the rest cancels.
        probes, rng = np.zeros((self._items, _PROBES)), np.random.default_rng(0)
        probes[np.arange(self._items), rng.permutation(self._items) % _PROBES] = rng.choice([-1, 1], self._items)
        # Only what the ties between items add is probed. And the mean, which would drown that, is added exactly.
        centred, alone = probes - probes.mean(axis=0), 1 / self._diagonal
        tied = self._solve_sparse(centred, 1e-4) - alone[:, None] * centred
        with_mean = self._sparse_with_mean - alone / self._items
        probed = np.einsum("ij,ij->i", probes, tied - tied.mean(axis=0))
        return np.asarray(alone + probed + 2 * with_mean - with_mean.mean())

    def _solve_sparse(self, sides: Array, tolerance: float) -> Array:
        if self._items <= EXACT_ITEMS:
            return np.asarray(self._inverse_root @ (self._inverse_root.T @ sides))
        return _conjugate_gradients(self._times, self._diagonal, sides, tolerance)

    def _times(self, columns: Array) -> Array:
        return np.asarray(self._diagonal[:, None] * columns - self._pairs @ columns - self._mirrored @ columns)

    @cached_property
    def _inverse_root(self) -> Array:
        """Times its own transpose, it is the sparse part's inverse. That product is never needed whole."""
        # LAPACK works in place on the transpose, of which it reads only the lower triangle.
        matrix = self._pairs.toarray().T
        matrix *= -1
        np.fill_diagonal(matrix, self._diagonal)
        root = linalg.cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(lapack.dtrtri(root, lower=1, overwrite_c=1)[0].T)


def _conjugate_gradients(times: Callable[[Array], Array], diagonal: Array, sides: Array, tolerance: float) -> Array:
    """For all columns at once, which SciPy's solver cannot do."""
    residual = sides.copy()
    solution, direction = np.zeros(sides.shape), residual / diagonal[:, None]
    size = np.einsum("ij,ij->j", residual, direction)
    enough = size * tolerance**2
    for _ in range(_MOST_STEPS):
        if (size <= enough).all():
            break
        pushed = times(direction)
        step = size / np.maximum(np.einsum("ij,ij->j", direction, pushed), 1e-300)
        solution += step * direction
        residual -= step * pushed
        scaled = residual / diagonal[:, None]
        size, before = np.einsum("ij,ij->j", residual, scaled), size
        direction = scaled + size / np.maximum(before, 1e-300) * direction
    return solution
