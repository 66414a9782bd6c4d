"""What a spreadsheet's number format adds to a number's meaning: zeros in front, a currency, a unit or per cent."""

import operator
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

import polars as pl

from fanlight.shared.tables.cells import as_written

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)|[eE][-+]|.', re.DOTALL)
_DIGITS = ("0", "#", "?", "general")
_NO_NUMBER = frozenset("dmyhs@")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) ?(-?[0-9]+(?:\.[0-9]+)?)\]")
_COMPARISONS: dict[str, Callable[[pl.Series, float], pl.Series]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_LONGEST_CODE = 255
_EXACT_DIGITS = 15


@dataclass(frozen=True)
class _Section:
    prefix: str = ""
    suffix: str = ""
    percent: bool = False
    mask: str = "0"
    """The form of a whole number that is a code, such as 00000 or 000 00."""

    def write(self, values: pl.Series) -> pl.Series:
        size = (values.abs() * 100).round_sig_figs(_EXACT_DIGITS) if self.percent else values.abs()
        digits = as_written(size)
        if self.mask != "0":
            digits = self._masked(digits).zip_with(digits.str.contains(r"^[0-9]+$"), digits)
        sign = pl.when(values < 0).then(pl.lit("-")).otherwise(pl.lit(""))
        return pl.select(pl.concat_str(sign, pl.lit(self.prefix), digits, pl.lit(self.suffix))).to_series()

    def _masked(self, digits: pl.Series) -> pl.Series:
        """Filled from the right, so the first group takes any digits that are over."""
        _, *rest = re.split("([^0]+)", self.mask)
        marks, widths = rest[::2], [len(group) for group in rest[1::2]]
        digits = digits.str.zfill(self.mask.count("0"))
        if not marks:
            return digits
        starts = list(accumulate(widths, initial=-sum(widths)))
        text = digits.str.head(starts[0])
        for mark, start, width in zip(marks, starts, widths, strict=False):
            text = text + mark + digits.str.slice(start, width)
        return text


@dataclass(frozen=True)
class NumberFormat:
    usual: _Section
    special: tuple[tuple[str, float, _Section], ...]
    """The sections for the numbers that pass a comparison, such as [<=99999]."""

    def write(self, values: pl.Series) -> pl.Series:
        """Floats as a CSV file would have them, but never rounded, scaled to thousands or grouped."""
        text = self.usual.write(values)
        for comparison, bound, section in reversed(self.special):
            text = section.write(values).zip_with(_COMPARISONS[comparison](values, bound), text)
        return text


def parse_format(code: str) -> NumberFormat | None:
    """None for a format that only changes looks, and for one of dates or text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:_LONGEST_CODE]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    # Past the first section without a condition, the rest only dress up negative numbers, zero and text.
    usual, special = _Section(), []
    for tokens in sections[:3]:
        condition = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
        if condition is None:
            usual = _section(tokens)
            break
        special.append((condition[1], float(condition[2]), _section(tokens)))
    plain = {usual, *(section for _, _, section in special)} == {_Section()}
    return None if plain else NumberFormat(usual, tuple(special))


def _section(tokens: list[str]) -> _Section:
    places = [place for place, token in enumerate(tokens) if token.lower() in _DIGITS]
    if not places or any(token.lower() in _NO_NUMBER for token in tokens):
        return _Section()
    before, number, after = tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    section = _Section(_words(before).lstrip(), _words(after).rstrip(), "%" in tokens)
    if after[:1] == [","] and not _text(after[1:]).startswith(("-", "\u2013")):
        # The K or M of a number that is shown in thousands or millions is not true of the whole number.
        return replace(section, prefix=_unscaled(section.prefix), suffix=_unscaled(section.suffix))
    mask = _text(number)
    is_code = all(token == "0" or not re.fullmatch(r"[#?.,]|[eE][-+]", token) for token in number)
    return replace(section, mask=mask) if is_code and re.fullmatch(r"0[0 ./-]*0", mask) else section


def _words(tokens: list[str]) -> str:
    """The text beside a number, unless it is only an ornament, such as a plus or the ,- of a whole amount."""
    text = re.sub(r"^[.,:]*[-\u2013]+(?= |$)|^[.,]+", "", _text(tokens))
    return text if any(letter.isalnum() or letter == "%" or _is_currency(letter) for letter in text) else ""


def _unscaled(words: str) -> str:
    """Only the currency's sign or code, also from TEUR, k€ and Mkr."""
    return "".join(re.findall(r"[A-Z]{3}\b|kr\b", words.replace("MIO", "")) or filter(_is_currency, words))


def _is_currency(letter: str) -> bool:
    return unicodedata.category(letter) == "Sc"


def _text(tokens: list[str]) -> str:
    return "".join(map(_shown, tokens))


def _shown(token: str) -> str:
    if token.startswith("[$"):  # a currency sign and a locale, as in [$€-407]
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # colours, conditions and padding
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
