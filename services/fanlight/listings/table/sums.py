"""Rows of totals that have no label, or one in another language."""

import polars as pl

# Among fewer sales, one may cost as much as all before it by chance.
_FEWEST_ABOVE, _FEWEST_ABOVE_UNDATED = 10, 2


class RunningSum:
    """Of the prices so far, across a table's portions."""

    def __init__(self) -> None:
        self._sum, self._count = 0.0, 0

    def totals_among(self, prices: pl.Series, dates: pl.Series | None) -> pl.Series:
        """The rows whose price is the sum of those above. `dates` is None if the table has no such column."""
        amounts, given = prices.fill_null(0), prices.is_not_null().cast(pl.Int64)
        above, count = self._sum + amounts.cum_sum() - amounts, self._count + given.cum_sum() - given
        self._sum, self._count = self._sum + float(amounts.sum()), self._count + prices.count()
        enough = count >= _FEWEST_ABOVE
        if dates is not None:
            enough |= dates.is_null() & (count >= _FEWEST_ABOVE_UNDATED)
        return (enough & prices.is_close(above, rel_tol=1e-9, abs_tol=0.5)).fill_null(False)
