"""Which column holds which field."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice

import polars as pl

from fanlight.listings.table import units
from fanlight.shared import fields
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables import UNNAMED, Columns, parse_text

ATTRIBUTES = "attributes"
AREA_FIELDS = ("living_area", "plot_area")
MONEY_FIELDS = ("price", "list_price", "monthly_fee")
DATE_PARTS = ("date_year", "date_month", "date_day")
TARGETS = ("id", "price", "date", *fields.FACT_FIELDS, *DATE_PARTS, "living_area_unit", "plot_area_unit", "currency")
"""The fields, then the columns that go into making one."""

_SALE = "(sales?|sold|selling|clos(e|ed|ing)|transaction|transfer|deed|purchase|settle(d|ment)|lease|let)"
_HOME = "(property|home|house|building|bldg|dwelling|estate|listing)"
_ALL = "(tot(al)?|gr(oss)?|net)?"
_PRICE = "(price|prc|amount|amt)"
_ID = "(id|key|no|nr|num|number|ref(erence)?|code)"
_PARCEL = f"(parcel|folio){_ID}?|pid|apn|uprn"


def _count(things: str) -> str:
    # Appraisers count rooms "above grade".
    return f"(n|no|nr|nb|num|number|tot|total)?(of)?({things})(no|num|number|count|cnt|total)?(abo?ve?gra?d?e?)?"


def _part(unit: str) -> tuple[str, ...]:
    return f"{_SALE}({unit})|({unit})(of)?{_SALE}", unit


# Each pattern must match a whole name, less its spaces, punctuation and unit. An earlier pattern beats a later one.
_NAMES: dict[str, tuple[str, ...]] = {
    "id": (
        "id",
        "listingkey",
        f"(listing|mls){_ID}|mls",
        "(property|home|house|object|ad)(id|key|ref(erence)?)|zpid|ref|reference",
        _PARCEL,
    ),
    "date": (f"{_SALE}(date|dt|on|at)|date(of)?{_SALE}", "date|datum|fecha|(sal[dj]|verkaufs|kauf)datum|datemutation"),
    "list_price": (f"(list(ed|ing)?|ask(ing)?|offer){_PRICE}|asking(rent)?|utgangspris|angebotspreis",),
    "status": ("standardstatus", "(listing|mls|sale|property|home)status", "status"),
    "latitude": ("((geo|location|coord(inate)?s?))?(lat|latt?itude?)(deg|dd|wgs84)?|breitengrad",),
    "longitude": ("((geo|location|coord(inate)?s?))?(lon|lng|long|longt?itude?)(deg|dd|wgs84)?|langengrad",),
    "address": (f"(unparsed|full|street|site|{_HOME})?(add?ress?e?|addr)|direccion|indirizzo",),
    "postal_code": ("((zipor)?post(al)?|zip|pin)code|zip5?|plz|postleitzahl|postnummer|codepostal|codigopostal",),
    "property_type": ("propertysubtype", f"{_HOME}type|typeof{_HOME}", "type"),
    "living_area": (
        f"{_ALL}(liv(ing)?|lvg)(area|space|size)?|gla|wohnflache|boarea|boyta|woonoppervlakte|surfacehabitable",
        f"{_ALL}(floor|interior|internal|finished|usable|habitable|home|house)(area|space|size)",
        f"{_ALL}(area|size|surface|superficie|flache|)",
    ),
    "plot_area": (
        f"{_ALL}(lot|plot|la?nd|site|parcel)(area|size|sizearea)|grundstucksflache|tomtarea|surfaceterrain",
        "lot|plot|la?nd",
    ),
    "rooms": (_count("rooms|rms") + "|zimmer|rum|antalrum|pieces|kamers",),
    "bedrooms": (_count("bed(room)?s?|bedrms|bdrms?") + "|schlafzimmer|sovrum|chambres|dormitorios",),
    "bathrooms": (
        "bathroomstotaldecimal",
        _count("bath(room)?s|bathroom") + "(integer)?|badezimmer|banos",
        _count("bath"),
    ),
    "year_built": (
        "(year|yr)(built|blt|(of)?c(onstr(uct(ed|ion))?)?)|(buil[dt]|construction)(year|yr)|baujahr|byggar|bouwjaar",
    ),
    "floor": ("floor(no|num|number|level)?|entrylevel|etage|stockwerk|vaning|planta",),
    "monthly_fee": (
        "monthly(hoa|service|condo)?(fees?|charges?|dues)|hoa(per)?month(ly)?|hausgeld|(manads)?avgift",
        "fee",
    ),
    "outline": ("outline(wkt)?",),
    "date_year": _part("year|yr"),
    "date_month": _part("month|mo|mon"),
    "date_day": _part("day"),
    "living_area_unit": ("(living)?areaunits?",),
    "plot_area_unit": ("(lot|plot|land)(size|area)units?",),
    "currency": ("(price)?currency(code)?",),
}
_PRICE_NAMES: dict[fields.MarketKind, tuple[str, ...]] = {
    "sale": (
        f"({_SALE}|final|last(sold|sale)){_PRICE}|price(paid|sold)|slutpris|kaufpreis|valeurfonciere",
        f"{_HOME}?price|pris|preis|prix|precio|prezzo|prijs",
    ),
    "rent": (
        f"close{_PRICE}|(monthly|net|base)?rent(al)?{_PRICE}?((per)?month|pcm)?|(kalt)?miete|hyra|loyer|huur",
        "(monthly)?price|pris|preis|prix|precio|prezzo|prijs",
    ),
}
# The last pattern of these fields is a loose word: "area" may be a district, "bath" a flag and "lot" a lot's number.
_LOOSE = ("living_area", "plot_area", "bathrooms", "monthly_fee")
_SAMPLE_CELLS = 1000


def map_columns(
    table: Columns, chosen: Mapping[str, str | None], kind: fields.MarketKind, currency: str
) -> dict[str, str | None]:
    """Each header's target: the user's choice, or else the field that its name suggests, or else an attribute."""
    explicit = _resolve(chosen, table.headers)
    names = _NAMES | {"price": _PRICE_NAMES[kind]}
    claims = sorted(
        (rank, place, header, target)
        for place, header in enumerate(table.headers)
        if header not in explicit
        for target, patterns in names.items()
        if (rank := _rank(table, header, target, patterns, currency)) is not None
    )
    sources = {target: header for header, target in explicit.items() if target in TARGETS}
    ranks = {}
    for rank, _, header, target in claims:
        if target not in sources and header not in sources.values():
            sources[target], ranks[target] = header, rank
    for target in _unusable(sources, ranks):
        if target in ranks:
            del sources[target]
        else:
            raise InvalidInputError(f"Column {sources[target]!r} cannot be {target}: {_NEEDS[target]}.")

    recognised = {header: target for target, header in sources.items()}
    return {
        header: explicit.get(header, recognised.get(header, None if _is_index(table, header) else ATTRIBUTES))
        for header in table.headers
    }


def nearest_mapping(
    table: Columns, chosen: Mapping[str, str | None], kind: fields.MarketKind, currency: str
) -> dict[str, str | None]:
    """`map_columns`, but choices that clash stand as they are, for the user to correct."""
    with suppress(InvalidInputError):
        return map_columns(table, chosen, kind, currency)
    explicit: dict[str, str | None] = {}
    for name, target in chosen.items():
        with suppress(InvalidInputError):
            explicit |= _resolve({name: target}, table.headers)
    return {
        header: explicit.get(header, ATTRIBUTES if target and target in explicit.values() else target)
        for header, target in map_columns(table, {}, kind, currency).items()
    }


_NEEDS = {
    **dict.fromkeys(DATE_PARTS, "a date is either one column, or both date_year and date_month"),
    **{f"{field}_unit": f"no column is {field}" for field in AREA_FIELDS},
}


def _resolve(chosen: Mapping[str, str | None], headers: list[str]) -> dict[str, str | None]:
    """The user's mapping, checked, under the table's own spelling of each header."""
    resolved: dict[str, str | None] = {}
    for name, target in chosen.items():
        matches = (
            [name]
            if name in headers
            else [header for header in headers if header.casefold() == name.strip().casefold()]
        )
        if len(matches) != 1:
            raise InvalidInputError(
                f"`columns` names {name!r}, but the table's columns are {', '.join(map(repr, headers))}."
            )
        if target not in (*TARGETS, ATTRIBUTES, None):
            raise InvalidInputError(
                f"`columns` maps {name!r} to {target!r}. Use null, {ATTRIBUTES} or one of {', '.join(TARGETS)}."
            )
        if target in TARGETS and target in resolved.values():
            raise InvalidInputError(f"`columns` maps more than one column to {target}.")
        resolved[matches[0]] = target
    return resolved


def _rank(table: Columns, header: str, target: str, patterns: tuple[str, ...], currency: str) -> int | None:
    """How well a column's name fits a target, 0 being best."""
    name, unit = units.words(header), None
    if (
        name.replace(" ", "") == target.replace("_", "")
        and target in (*fields.FACT_FIELDS, "id")
        and target != "property_type"
    ):
        return -1
    if target in AREA_FIELDS:
        name, unit = units.split_area_unit(header)
    elif target in MONEY_FIELDS:
        name, _ = units.split_currency(header, currency)
    name = name.replace(" ", "")
    if not name and unit is None:
        return None
    if not name and unit in ("acre", "hectare"):
        return len(patterns) if target == "plot_area" else None
    for rank, pattern in enumerate(patterns):
        if re.fullmatch(pattern, name):
            loose = target in _LOOSE and rank == len(patterns) - 1 and unit is None
            return None if loose and not _looks_like(target, table.portions(header)) else rank
    return None


def _looks_like(target: str, column: Iterable[pl.Series]) -> bool:
    given = (cell for cells in column for cell in parse_text(cells).drop_nulls().head(_SAMPLE_CELLS))
    text = pl.Series(list(islice(given, _SAMPLE_CELLS)), dtype=pl.String)
    letters = text.str.replace(r"^[\d\s.,']+", "")
    with_unit = letters.is_in([unit for unit in letters.unique() if units.area_unit(unit)])
    if target == "plot_area":
        return with_unit.any()
    if target == "living_area":
        return bool((with_unit | (letters == "")).sum() * 2 > len(text))
    numbers = text.str.extract(r"(\d+)").drop_nulls()
    return len(numbers) * 2 > len(text) and set(numbers) != {"0", "1"}


def _unusable(sources: Mapping[str, str], ranks: Mapping[str, int]) -> list[str]:
    """The targets that make no sense with the others. `ranks` holds those that were recognised, not chosen."""
    unusable = [f"{field}_unit" for field in AREA_FIELDS if field not in sources]
    # A bare "year" beside "month sold" may well be the year built.
    year, month, day = (ranks.get(part) for part in DATE_PARTS)
    paired = {"date_year", "date_month"} <= set(sources) and (year == month or None in (year, month))
    if paired and year is None and "date" in ranks:
        unusable.append("date")
    elif not paired or "date" in sources:
        unusable += DATE_PARTS
    elif day not in (None, month):
        unusable.append("date_day")
    # A parcel can be sold twice, and without dates the second sale would replace the first.
    if ranks.get("id") == _NAMES["id"].index(_PARCEL) and not paired and "date" not in sources:
        unusable.append("id")
    return [target for target in unusable if target in sources]


def _is_index(table: Columns, header: str) -> bool:
    """Whether a column is the row counter that pandas and R write."""
    unnamed = re.fullmatch(rf"{UNNAMED}0(\.\d+| \(\d+\))?|__index_level_0__", header)
    return unnamed is not None and all(
        parse_text(cells).str.contains(r"^\d+$").all() for cells in table.portions(header)
    )
