"""Units of area and money, as headers and cells name them."""

import re
import unicodedata
from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.numbers import get_currency_name, get_currency_symbol

from fanlight.shared.fields import SQUARE_METRES_PER_SQUARE_FOOT

SQUARE_METRES = {
    "m2": 1.0,
    "sqft": SQUARE_METRES_PER_SQUARE_FOOT,
    "sqyd": 9 * SQUARE_METRES_PER_SQUARE_FOOT,
    "acre": 43_560 * SQUARE_METRES_PER_SQUARE_FOOT,
    "hectare": 10_000.0,
}
# Short spellings must be words of their own: "ha" ends many names.
_AREA_UNITS = {
    "m2": r"sq(uare)? ?m(et(er|re)s?|t|\b)|\bsqm|\bm ?2\b|m2$|\b(kvm|qm|mq|м ?2|кв ?м)\b",
    "sqft": r"sq(uare)? ?f(t|ee?t|oot(age)?)|ft ?2\b|\b(sf|feet)\b",
    "sqyd": r"sq(uare)? ?(yds?|yards?)",
    "acre": r"acre(age|s)?|\bac\b",
    "hectare": r"hectares?|\bha\b",
}
_PER_MONTH = r"(/|per|a|p/?)(month|mo|mth|m|cm|mån|månad|monat|mois|mes|mese|maand|kk)$|monthly$"
_MEASURES = frozenset({"%", "m", "km", "ft", "mi", "min", "kwh", "years"})
# What people write, and Excel's regional formats show, beside the signs that Babel knows.
_LOCAL_SIGNS = {
    "CHF": "Fr SFr",
    "TRY": "TL",
    "INR": "Rs",
    "PKR": "Rs",
    "LKR": "Rs",
    "RUB": "р руб",  # noqa: RUF001
    "UAH": "грн",
    "CNY": "元 RMB",
    "JPY": "円",
    "KRW": "원",
    "AED": "Dhs",
}
_CURRENCY_SIGNS = "$€£¥₹₽₩₺₪₱฿"


def words(text: str) -> str:
    """A name as lower-case words without accents: `LivingArea_(m²)` gives `living area m2`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text.replace("#", " no "))
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(letter))
    return " ".join(re.findall(rf"[^\W_]+|[{_CURRENCY_SIGNS}%]", plain.casefold()))


def split_area_unit(name: str) -> tuple[str, str | None]:
    """A name without its unit of area, and that unit."""
    name = words(name)
    for unit, pattern in _AREA_UNITS.items():
        rest, found = re.subn(rf"(\bin )?({pattern})", "", name)
        if found:
            return rest.strip(), unit
    return name, None


def area_unit(text: str) -> str | None:
    """The unit of area that a text names, if it names nothing else."""
    rest, unit = split_area_unit(text)
    return None if rest else unit


def split_currency(name: str, currency: str) -> tuple[str, str | None]:
    """A header without the currency that it names, and that currency."""
    parts = words(name).split()
    for place, word in enumerate(parts):
        if len(parts) > 1 and (_is_any_currency(word) or is_currency(word, currency)):
            return " ".join(parts[:place]).removesuffix(" in") + " " + " ".join(parts[place + 1 :]), word
    return " ".join(parts), None


def is_currency(unit: str, currency: str, *, monthly: bool = False) -> bool:
    """Whether the unit of a cell is the currency, with "per month" after it if the amount is `monthly`."""
    unit = _compact(unit)
    names = _currency_names(currency)
    bare = re.sub(_PER_MONTH, "", unit) if monthly and unit not in names else unit
    return bare == "" or bare in names


def is_measure(unit: str) -> bool:
    """Whether a unit makes a quantity of a number, where other letters would make a code of it (2B, 1Story)."""
    unit = re.sub(_PER_MONTH, "", unit) if "/" in unit else unit
    return unit in _MEASURES or _is_any_currency(unit) or area_unit(unit) is not None


def _is_any_currency(word: str) -> bool:
    return word in {*_CURRENCY_SIGNS, "kr"} or word.upper() in _codes_in_use()


def _compact(text: str) -> str:
    return re.sub(r"[\s.]", "", unicodedata.normalize("NFKC", text).lower())


@cache
def _codes_in_use() -> frozenset[str]:
    """The ISO codes of today's currencies, but for those that are also English words."""
    current = {
        code
        for history in get_global("territory_currencies").values()
        for code, _, end, tender in history
        if tender and end is None
    }
    return frozenset(current - {"ALL", "TOP", "CUP", "GEL", "MAD", "PEN", "BOB", "SOS", "MOP"})


@cache
def _currency_names(currency: str) -> frozenset[str]:
    """The code, and the signs and names that the currency has in English and at home: SEK, kr, kronor."""
    locales = [Locale("en")]
    with suppress(UnknownLocaleError, ValueError):
        locales.append(Locale.parse(f"und_{currency[:2]}"))
    signs = {get_currency_symbol(currency, locale) for locale in locales}
    signs |= set(_LOCAL_SIGNS.get(currency, "").split())
    signs |= {country + sign for sign in signs for country in (currency[:1], currency[:2], currency)}
    signs |= {sign + currency for sign in signs}
    names = {get_currency_name(currency, count, locale).split()[-1] for locale in locales for count in (1, 2)}
    return frozenset(_compact(name) for name in {currency, *signs, *names})
