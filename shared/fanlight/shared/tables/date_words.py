"""The words in dates: months, weekdays and what joins them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Literal

from babel import Locale

_LANGUAGES = "en de de_AT fr es it pt nl sv da nb fi pl cs hu ro el tr ru uk id"
_FILLERS = "st nd rd th of the de del den er t z г года р r"  # noqa: RUF001
# German Windows writes Mrz.
_MORE_MONTHS = [("mrz", 3), ("maerz", 3), ("jaenner", 1)]
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii"

ROMAN_MONTHS = {numeral: number for number, numeral in enumerate(_ROMAN.split(), 1)}


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_年月日년월일]+", text.lower())


@cache
def month_numbers() -> Mapping[str, int]:
    """Month names, also without accents, but for those that mean different months in different languages."""
    names = _names("months", _LANGUAGES) + _MORE_MONTHS
    return _certain([(_unaccented(name), number) for name, number in names]) | _certain(names)


@cache
def other_words() -> frozenset[str]:
    weekdays = {word for name, _ in _names("days", f"{_LANGUAGES} ja zh ko") for word in words_of(name)}
    return frozenset({*_FILLERS.split(), *weekdays, *map(_unaccented, weekdays)})


def _names(kind: Literal["months", "days"], languages: str) -> list[tuple[str, int]]:
    return [
        (name.lower().rstrip("."), number)
        for language in languages.split()
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in getattr(Locale.parse(language), kind)[context][width].items()
    ]


def _certain(names: list[tuple[str, int]]) -> dict[str, int]:
    meanings = defaultdict(set)
    for name, number in names:
        meanings[name].add(number)
    return {name: numbers.pop() for name, numbers in meanings.items() if len(numbers) == 1}


def _unaccented(name: str) -> str:
    letters = unicodedata.normalize("NFD", name.replace("\u0131", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
