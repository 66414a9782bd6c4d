"""Writing listings and their sales."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from fanlight.listings.history import Home, Record, Update
from fanlight.listings.store.changes import describe_change, differs, home_differs
from fanlight.shared import audit
from fanlight.shared.catalogue.pipeline import mark_changed
from fanlight.shared.catalogue.tables import RECORD_FIELDS, listings, past_sales, photos
from fanlight.shared.database import insert, now
from fanlight.shared.errors import NotFoundError


@dataclass
class Saved:
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    outdated: list[str] = field(default_factory=list)
    """Listings whose update was no sale, and no later than a known sale. It was left out."""
    past_sale_pks: dict[str, int] = field(default_factory=dict)
    """By listing id, where the update was a past sale. Photos that came with it describe that sale."""
    index_is_behind: bool = False


@dataclass
class _StoredHome:
    pk: int
    home: Home
    past_pks: list[int]
    """Those of the first records in `home.past`. Any further records are not stored yet."""


class _Change(NamedTuple):
    stored: _StoredHome
    before: Home
    pictured: Record
    """The record that was current, which the home's current photos describe."""


def attribute_names(connection: sa.Connection, market: str, listing_id: str) -> set[str]:
    """Those of the listing and of its past sales."""
    homes = [stored.home for stored in _load(connection, market, [listing_id]).values()]
    return {name for home in homes for record in (home.current, *home.past) for name in record["attributes"]}


def add_listing(connection: sa.Connection, market: str, listing_id: str) -> None:
    """A blank one, unless it exists."""
    connection.execute(insert(listings).values(market=market, id=listing_id, attributes={}).on_conflict_do_nothing())


def save_homes(
    connection: sa.Connection,
    market: str,
    updates: Mapping[str, Sequence[Update]],
    just_created: Set[str] = frozenset(),
) -> Saved:
    """Apply updates to up to a few thousand stored listings, by id. What they leave as it was is not written."""
    today = now().date()
    known = _load(connection, market, updates)
    saved = Saved(created=len(just_created), unchanged=len(known.keys() - just_created))

    changed, described, in_the_past = [], {}, {}
    for listing_id, stored in known.items():
        home, pictured = stored.home, stored.home.current
        before = Home(dict(home.current), [dict(record) for record in home.past])
        landed = home.apply(updates[listing_id], today)
        if home_differs(before, home):
            changed.append(_Change(stored, before, pictured))
            if listing_id not in just_created:
                described[listing_id] = describe_change(before, home)
        if landed is None:
            saved.outdated.append(listing_id)
        elif landed is not home.current:
            in_the_past[listing_id] = home.past.index(landed)
    _write_past(connection, changed)
    saved.past_sale_pks = {listing_id: known[listing_id].past_pks[at] for listing_id, at in in_the_past.items()}
    if changed:
        rows = [stored.home.current | {"changed_pk": stored.pk} for stored, *_ in changed]
        connection.execute(sa.update(listings).where(listings.c.pk == sa.bindparam("changed_pk")), rows)
        saved.index_is_behind = mark_changed(connection, listings.c.pk.in_([one.stored.pk for one in changed]))
    audit.record_each(connection, market, "listing.saved", described)
    saved.updated = len(described)
    saved.unchanged -= saved.updated
    return saved


def delete_listing(connection: sa.Connection, market: str, listing_id: str) -> None:
    stored = _load(connection, market, [listing_id])[listing_id]
    connection.execute(sa.delete(listings).where(listings.c.pk == stored.pk))
    sales = describe_change(stored.home, Home())["sales_removed"]
    audit.record(connection, market, "listing.deleted", listing_id, sales_removed=sales)


def delete_sale(connection: sa.Connection, market: str, listing_id: str, date: dt.date | None) -> None:
    """The home and its photos stay. Without its latest sale, it keeps its facts and has no price."""
    stored = _load(connection, market, [listing_id])[listing_id]
    listing_pk = stored.pk
    current = sa.update(listings).where(listings.c.pk == listing_pk, listings.c.date == date, listings.c.price > 0)
    past = sa.delete(past_sales).where(past_sales.c.listing_pk == listing_pk, past_sales.c.date == date)
    if not connection.execute(current.values(price=None, date=None)).rowcount + connection.execute(past).rowcount:
        raise NotFoundError(f"The listing has no sale {f'on {date}' if date else 'without a date'}.")
    sales = describe_change(stored.home, _load(connection, market, [listing_id])[listing_id].home)["sales_removed"]
    audit.record(connection, market, "sale.deleted", listing_id, sales_removed=sales)


def _load(connection: sa.Connection, market: str, ids: Collection[str]) -> dict[str, _StoredHome]:
    wanted = (listings.c.market == market) & listings.c.id.in_(list(ids))
    past = defaultdict(list)
    for sale in connection.execute(sa.select(past_sales).join(listings).where(wanted).order_by(past_sales.c.pk)):
        past[sale.listing_pk].append(sale)
    return {
        row.id: _StoredHome(
            row.pk, Home(_record(row), [_record(sale) for sale in past[row.pk]]), [sale.pk for sale in past[row.pk]]
        )
        for row in connection.execute(sa.select(listings).where(wanted))
    }


def _record(row: sa.Row[*tuple[object, ...]]) -> Record:
    # Both tables end with the record's columns.
    return dict(zip(RECORD_FIELDS, row[-len(RECORD_FIELDS) :], strict=True))


def _write_past(connection: sa.Connection, changed: Sequence[_Change]) -> None:
    """In a few statements for all the homes, since a register of resales has a past sale in every other row."""
    mended = [
        sale | {"changed_pk": pk}
        for stored, before, _ in changed
        for pk, sale, earlier in zip(stored.past_pks, stored.home.past, before.past, strict=False)
        if differs(earlier, sale)
    ]
    if mended:
        connection.execute(sa.update(past_sales).where(past_sales.c.pk == sa.bindparam("changed_pk")), mended)
    added = [(one, sale) for one in changed for sale in one.stored.home.past[len(one.before.past) :]]
    if not added:
        return
    # Writers take turns, so the keys past the highest one are those of these sales, in their order.
    highest = connection.scalar(sa.select(sa.func.max(past_sales.c.pk))) or 0
    connection.execute(sa.insert(past_sales), [sale | {"listing_pk": one.stored.pk} for one, sale in added])
    pks = connection.scalars(sa.select(past_sales.c.pk).where(past_sales.c.pk > highest).order_by(past_sales.c.pk))
    pictured = []
    for (one, sale), pk in zip(added, pks, strict=True):
        one.stored.past_pks.append(pk)
        if sale is one.pictured:
            pictured.append({"home_pk": one.stored.pk, "past_sale_pk": pk})
    if pictured:
        # The photos stay with the sale that they came with.
        current = (photos.c.listing_pk == sa.bindparam("home_pk")) & photos.c.past_sale_pk.is_(None)
        connection.execute(sa.update(photos).where(current), pictured)
