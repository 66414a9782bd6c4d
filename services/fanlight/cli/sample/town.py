"""An invented town, and the rule that sets its prices."""

import datetime as dt
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from random import Random
from typing import NamedTuple

DAYS = 3 * 365
YEARLY_GROWTH = 0.05
QUALITY_EFFECT = 0.30
"""On the log price, from the worst finish to the best. No column holds it: only the pictures show it."""
NOISE = 0.04

# The open Atlantic, so that no point can be taken for a real home.
_LATITUDE, _LONGITUDE = 45.0, -30.0
_KM_PER_DEGREE = 111.2
_RESALE_SHARE = 0.03
_OFFER_SHARE = 0.01
_SHORTEST_OWNERSHIP_DAYS = 200


class District(NamedTuple):
    name: str
    postal_code: str
    east_km: float
    north_km: float
    premium: float
    apartment_share: float
    usual_year: int


DISTRICTS = (
    District("Old Harbour", "1010", 0.0, 0.0, 0.16, 0.8, 1925),
    District("Lantern Hill", "1020", 1.6, 1.7, 0.22, 0.2, 1950),
    District("Ropewalk", "1030", -1.8, 0.5, 0.00, 0.7, 1965),
    District("Saltmarsh", "1040", -3.4, 2.0, -0.18, 0.4, 1978),
    District("Orchard Vale", "1050", -0.6, 3.4, 0.04, 0.1, 1992),
    District("Kiln Fields", "1060", 3.6, 0.4, -0.08, 0.3, 2008),
)
_STREETS = ("Anchor", "Beacon", "Compass", "Driftwood", "Ferry", "Gull", "Keel", "Mast", "Pebble", "Quay", "Tide")
_STREET_KINDS = ("Street", "Lane", "Road", "Row", "Close", "Walk")


@dataclass(frozen=True)
class HomeFacts:
    address: str
    postal_code: str
    district: str
    latitude: float
    longitude: float
    property_type: str
    living_area: int
    plot_area: int | None
    rooms: int
    bedrooms: int
    bathrooms: int
    year_built: int
    floor: int | None
    garage: bool


class Deal(NamedTuple):
    date: dt.date
    value: float
    """What the rule gives. The price adds noise."""
    price: int
    sold: bool


@dataclass
class Home:
    id: str
    facts: HomeFacts
    quality: float
    """From 0, run down, to 1, newly finished."""
    log_value: float
    """On the last day."""
    pictured: bool = False
    deals: list[Deal] = field(default_factory=list)

    def rows(self) -> Iterator[dict[str, object]]:
        for deal in sorted(self.deals):
            yield {
                "id": self.id,
                "status": "sold" if deal.sold else "active",
                "date": deal.date,
                "price": deal.price if deal.sold else None,
                "list_price": None if deal.sold else deal.price,
            } | asdict(self.facts)


def build_town(until: dt.date, seed: int, sales: int, pictured: int) -> list[Home]:
    """The homes on offer come first, and every home that has pictures comes before those that have none."""
    random = Random(seed)
    resales, offers = int(sales * _RESALE_SHARE), math.ceil(sales * _OFFER_SHARE / 2)
    homes = [_home(f"S{number + 1:04}", until, random) for number in range(offers + sales - resales)]
    for place, home in enumerate(homes):
        home.pictured = place < pictured
        if place < offers:
            ages = [random.randrange(30)]
        elif place < len(homes) - resales:
            ages = [random.randrange(DAYS)]
        else:
            latest = random.randrange(DAYS - _SHORTEST_OWNERSHIP_DAYS)
            ages = [random.randrange(latest + _SHORTEST_OWNERSHIP_DAYS, DAYS), latest]
        for age in ages:
            value = math.exp(home.log_value - YEARLY_GROWTH * age / 365)
            price = 500 * round(value * math.exp(random.gauss(0, NOISE)) / 500)
            home.deals.append(Deal(until - dt.timedelta(days=age), value, price, sold=place >= offers))
    return homes


def most_alike(home: Home, others: list[Home]) -> list[Home]:
    """By place, size and the time of the last sale."""

    def unlikeness(other: Home) -> float:
        own, theirs = home.facts, other.facts
        km = _KM_PER_DEGREE * math.dist((own.latitude, own.longitude), (theirs.latitude, theirs.longitude))
        years = abs((max(home.deals).date - max(other.deals).date).days) / 365
        return km + 3 * abs(math.log(theirs.living_area / own.living_area)) + 0.15 * years

    return sorted(others, key=unlikeness)


def _home(listing_id: str, until: dt.date, random: Random) -> Home:
    district = random.choice(DISTRICTS)
    east, north = random.gauss(district.east_km, 0.55), random.gauss(district.north_km, 0.55)
    apartment = random.random() < district.apartment_share
    kind = "apartment" if apartment else random.choice(("house", "house", "townhouse"))
    area = round(random.lognormvariate(math.log({"apartment": 70, "townhouse": 110, "house": 145}[kind]), 0.25))
    bedrooms = max(1, round(random.gauss(area / 38, 0.5)))
    facts = HomeFacts(
        address=f"{random.randint(1, 240)} {random.choice(_STREETS)} {random.choice(_STREET_KINDS)}",
        postal_code=district.postal_code,
        district=district.name,
        latitude=round(_LATITUDE + north / _KM_PER_DEGREE, 5),
        longitude=round(_LONGITUDE + east / _KM_PER_DEGREE / math.cos(math.radians(_LATITUDE)), 5),
        property_type=kind,
        living_area=area,
        plot_area=None if apartment else round(area * random.uniform(1.2, 6 if kind == "house" else 2)),
        rooms=bedrooms + random.choice((1, 1, 2)),
        bedrooms=bedrooms,
        bathrooms=max(1, round(random.gauss(area / 75, 0.4))),
        year_built=min(until.year - 4, round(random.gauss(district.usual_year, 12))),
        floor=random.randint(0, 6) if apartment else None,
        garage=random.random() < (0.15 if apartment else 0.6),
    )
    quality = random.betavariate(1.5, 1.5)
    log_value = (
        math.log(380_000)
        + 0.75 * math.log(area / 100)
        + (0.06 * math.log(facts.plot_area / 100) if facts.plot_area else 0)
        + 0.03 * (facts.bathrooms - 1)
        + 0.012 * (facts.floor or 0)
        + 0.04 * facts.garage
        + 0.002 * (facts.year_built - 1975)
        + district.premium
        - 0.035 * math.hypot(east, north)
        + QUALITY_EFFECT * (quality - 0.5)
    )
    return Home(listing_id, facts, quality, log_value)
