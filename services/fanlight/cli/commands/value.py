from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import TypeAdapter, ValidationError

from fanlight.cli.client import Client
from fanlight.cli.commands.options import AsJson, DataDir, MarketName, Url, pairs
from fanlight.cli.output import fact, fail, known, money, print_json, print_table, say, tell
from fanlight.shared.fields import FACT_FIELDS, AttributeValue
from fanlight.shared.schemas import Market

if TYPE_CHECKING:
    from fanlight.valuation.answers.valuation import Comparable, Contribution, Valuation

_CONTRIBUTIONS_SHOWN = 8


def value(
    market: MarketName,
    listing_ids: Annotated[list[str] | None, typer.Argument(metavar="LISTING_ID", help="Stored homes.")] = None,
    facts: Annotated[
        list[str] | None,
        typer.Option("--fact", metavar="NAME=VALUE", help="Describe a home by a field or an attribute. Repeatable."),
    ] = None,
    photo: Annotated[
        list[Path] | None, typer.Option(exists=True, dir_okay=False, help="A photo of the home. Repeatable.")
    ] = None,
    date: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The day to value at.")] = None,
    coverage: Annotated[float, typer.Option(help="The share of prices that the interval should hold.")] = 0.8,
    model: Annotated[str | None, typer.Option(help="A model's id. By default, the active one.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Value stored homes, or one that you describe.

    Example: fanlight value homes --fact living_area=1850 --fact bedrooms=3 --photo kitchen.jpg
    """
    if bool(listing_ids) == bool(facts):
        raise typer.BadParameter("Give either listing ids, or a home's facts with --fact.")
    if photo and len(listing_ids or []) > 1:
        raise typer.BadParameter("Photos belong to one home, so give one listing id.", param_hint="--photo")
    homes: list[dict[str, Any]] = [{"listing_id": listing_id} for listing_id in listing_ids or []]
    subjects = [home | {"date": date} for home in homes or [{"property": describe(pairs("--fact", facts))}]]
    options = {"coverage": coverage, "model_id": model}

    from fanlight.valuation.schemas import FailedValuation, PhotoValuationRequest, Subject, ValuationRequest

    with Client.find(url, data_dir) as client:
        if photo:
            request = PhotoValuationRequest.model_validate(subjects[0] | options)
            answer = client.value_with_photos(market, request, photo)
        else:
            # One by one, so that a fault is not named by its place in a list that the user never saw.
            items = [Subject.model_validate(subject) for subject in subjects]
            answer = client.value(market, ValuationRequest.model_validate({"items": items} | options))
        units = client.market(market)

    if as_json:
        print_json(answer)
    for item in answer.items:
        if isinstance(item, FailedValuation):
            tell(f"{item.listing_id or 'The described home'}: {item.error.detail}", "red")
        elif not as_json:
            print_valuation(units, item, answer.coverage)
    if failed := sum(isinstance(item, FailedValuation) for item in answer.items):
        fail(f"{failed:,} of {len(answer.items):,} could not be valued.")


def describe(facts: dict[str, str]) -> dict[str, object]:
    """A name that is no listing field is an attribute."""
    attributes = {name: _attribute(text) for name, text in facts.items() if name not in FACT_FIELDS}
    return {name: text for name, text in facts.items() if name in FACT_FIELDS} | {"attributes": attributes}


def _attribute(text: str) -> AttributeValue:
    """As JSON reads it, so that 3 is a number and true a boolean, while 03 and "3" are text."""
    try:
        return TypeAdapter[AttributeValue](AttributeValue).validate_json(text)
    except ValidationError:
        return text


def print_valuation(market: Market, valuation: "Valuation", coverage: float) -> None:
    name = valuation.listing_id or "The described home"
    label = " (synthetic data)" if market.synthetic else ""
    say(f"{name}: {money(valuation.value)} {market.currency} on {valuation.date}{label}", "bold green")
    interval = f"{money(valuation.low)} to {money(valuation.high)}"
    say(f"{coverage * 100:g}% interval: {interval}. Confidence: {valuation.confidence}.")
    if valuation.own_sale_excluded:
        say("Its own sales were not used.")
    for warning in valuation.warnings:
        say(warning, "yellow")
    if valuation.contributions:
        print_table(("Part", "This home", market.currency), _parts(valuation.contributions), "What makes the value")
    headers = "Listing", "Sold", "Price", "Adjusted", "km", market.area_unit, "Beds", "Address"
    print_table(headers, map(_comparable, valuation.comparables or []), "Comparables")
    say()


def _parts(contributions: list["Contribution"]) -> list[tuple[str, str, str]]:
    """The typical home, the largest parts, and the sum of the others, so that the rows still add up to the value."""
    typical, *parts = contributions
    parts.sort(key=lambda part: -abs(part.amount))
    rows = [(typical.name, "", money(typical.amount))]
    rows += [
        (part.name, fact(part.room or part.value), money(part.amount, "+")) for part in parts[:_CONTRIBUTIONS_SHOWN]
    ]
    if others := parts[_CONTRIBUTIONS_SHOWN:]:
        rows.append((f"{len(others)} more", "", money(sum(part.amount for part in others), "+")))
    return rows


def _comparable(sale: "Comparable") -> tuple[str, ...]:
    distance = known(sale.distance_km, ".2f")
    facts = (fact(sale.facts.get(name)) for name in ("living_area", "bedrooms", "address"))
    return sale.listing_id, fact(sale.date), money(sale.price), money(sale.adjusted_price), distance, *facts
