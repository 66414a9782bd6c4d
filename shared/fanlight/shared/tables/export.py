"""CSV files for people to open in a spreadsheet."""

import polars as pl
import polars.selectors as cs

# A spreadsheet that splits at semicolons or tabs does not see the quotes, so a cell may start inside a text too.
_BREAK = r"([;\t\r\n])"
# Apostrophes of the text's own get one more, so that taking one off gives the text back.
_FORMULA = r"""(['"\s--[\t\r\n]]*[=+\-@\uff1d\uff0b\uff0d\uff20])"""
# A spreadsheet drops its leading zeros, or saves it as 7.1293E+11.
_CODE = r"(0[0-9]+|[0-9]{12,})$"
_RISKY = rf"(^|{_BREAK}){_FORMULA}|^'*[\t\r\n]|^'+{_CODE}"


def unguarded(text: pl.Series) -> pl.Series:
    """Text as it was before `write_csv`, for a file that comes back."""
    restored = text.str.strip_prefix("'").str.replace_all(f"{_BREAK}'{_FORMULA}", "$1$2")
    # The apostrophe of 's-Gravenhage is its own.
    was_guarded = pl.select(_guarded(pl.lit(restored), codes=True)).to_series() == text
    return restored.zip_with(was_guarded.fill_null(False), text)


def _guarded(text: pl.Expr, *, codes: bool) -> pl.Expr:
    marked = text.str.replace_all(_BREAK + _FORMULA, "$1'$2").str.replace("^", "'")
    return pl.when(text.str.contains(f"{_RISKY}|^{_CODE}" if codes else _RISKY)).then(marked).otherwise(text)


def write_csv(frame: pl.DataFrame, *, to_be_edited: bool = False) -> bytes:
    """UTF-8 CSV in which text that a spreadsheet would run as a formula starts with an apostrophe.

    In a file that is `to_be_edited` there and sent back, so does a code like 007, or it would name another listing.
    """
    header = pl.Series(frame.columns, dtype=pl.String).to_frame().transpose()
    guarded = _guarded((cs.string(include_categorical=True) | cs.enum()).cast(pl.String), codes=to_be_edited)
    lines = (
        part.with_columns(guarded).write_csv(include_header=False, quote_style="non_numeric")
        for part in (header, frame)
    )
    # Excel reads UTF-8 only after a byte-order mark.
    return "".join(lines).encode("utf-8-sig")
