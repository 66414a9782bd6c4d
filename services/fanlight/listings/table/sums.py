"""Rows of totals that have no label, or one in another language."""

import polars as pl

# Among fewer sales, one may cost as much as all before it by chance. Then it must lack the id or date that they have.
_FEWEST_ABOVE = 10


class RunningSum:
    """Of the prices so far, across a table's portions."""

    def __init__(self) -> None:
        self._sum, self._count, self._known = 0.0, 0, 0

    def totals_among(self, prices: pl.Series, dates: pl.Series, ids: pl.Series) -> pl.Series:
        """The rows without a date whose price is the sum of those above."""
        amounts, given = prices.fill_null(0), prices.is_not_null().cast(pl.Int64)
        above, count = self._sum + amounts.cum_sum() - amounts, self._count + given.cum_sum() - given
        self._sum, self._count = self._sum + float(amounts.sum()), self._count + prices.count()
        known = (dates.is_not_null() | ids.is_not_null()).cast(pl.Int64)
        known_above = self._known + known.cum_sum() - known
        self._known += int(known.sum())
        enough = (count >= _FEWEST_ABOVE) | ((known == 0) & (known_above >= 2) & (count >= 2))
        return (enough & dates.is_null() & prices.is_close(above, rel_tol=1e-9, abs_tol=0.5)).fill_null(False)
