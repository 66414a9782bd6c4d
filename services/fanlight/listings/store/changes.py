"""What the audit log is told of a change to a home: its sales in full, and its other facts by name alone."""

from typing import Any

from fanlight.listings.history import Home, Record
from fanlight.shared.fields import FACT_FIELDS


def describe_change(before: Home, after: Home) -> dict[str, Any]:
    had, has = _sales(before), _sales(after)
    # A past sale that was there before keeps its place.
    pairs = [(before.current, after.current), *zip(before.past, after.past, strict=False)]
    return {
        "sales_removed": [sale for sale in had if sale not in has],
        "sales_added": [sale for sale in has if sale not in had],
        "fields": sorted({name for old, new in pairs for name in _differing(old, new)}),
    }


def _sales(home: Home) -> list[dict[str, Any]]:
    return [{"price": sale["price"], "date": sale["date"]} for sale in (*home.past, home.current) if sale["price"]]


def home_differs(old: Home, new: Home) -> bool:
    return len(old.past) != len(new.past) or any(map(differs, (old.current, *old.past), (new.current, *new.past)))


def differs(old: Record, new: Record) -> bool:
    return old != new or _booleans(old) != _booleans(new)


def _booleans(record: Record) -> set[str]:
    """To Python, true equals 1. To a model, one is a category and the other an amount."""
    return {name for name, value in record["attributes"].items() if isinstance(value, bool)}


def _differing(old: Record, new: Record) -> list[str]:
    names = [name for name in (*FACT_FIELDS, "attributes") if old[name] != new[name]]
    return names if _booleans(old) == _booleans(new) else [*names, "attributes"]
