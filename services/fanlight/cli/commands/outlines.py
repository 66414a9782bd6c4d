"""The commands that take outlines: `fanlight floorplans predict` and `features`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic_core import from_json

from fanlight.cli.client import Client
from fanlight.cli.client.connection import given
from fanlight.cli.commands.options import AsJson, DataDir, Url, pairs
from fanlight.cli.output import fail, print_json, print_table, say, tell
from fanlight.floorplans.schemas import (
    Amount,
    Boolean,
    Count,
    FailedItem,
    FeatureRequest,
    Item,
    Prediction,
    PredictionRequest,
)
from fanlight.shared.outlines.vocabulary import Unit

NO_BETTER = "no better than a constant"

Sources = Annotated[
    list[str],
    typer.Argument(metavar="OUTLINE...", help="WKT, GeoJSON or points, a file of one, a DXF file, or JSON Lines."),
]
InUnit = Annotated[Unit | None, typer.Option(help="By default metres, or the unit that a DXF file states.")]
Layer = Annotated[str | None, typer.Option(help="The DXF layer that holds the outline.")]
OuterWalls = Annotated[str | None, typer.Option(help="The edges that face outdoors, counted from 0. Example: 0,3")]
North = Annotated[float | None, typer.Option(help="In degrees, clockwise from the +y axis.")]
OfMarket = Annotated[str | None, typer.Option(help="The market that the model belongs to, if any.")]

_WRITTEN_OUT = re.compile(r"\s*([\[{]|(SRID=\d+;)?\s*(MULTI)?(POLYGON|LINESTRING)\b[ ZM]*\()", re.IGNORECASE)


def predict(
    sources: Sources,
    unit: InUnit = None,
    layer: Layer = None,
    outer_walls: OuterWalls = None,
    north: North = None,
    floor: float | None = None,
    view: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Example: highway=yes")] = None,
    model: Annotated[str | None, typer.Option(help="A model's id. By default, the active one.")] = None,
    market: OfMarket = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Predict flats' rooms, sunlight and more from their outlines.

    Example: fanlight floorplans predict "POLYGON ((0 0, 11 0, 11 7, 0 7))" --outer-walls 0 --north 0
    """
    words = {"yes": 1, "true": 1, "no": 0, "false": 0}
    views = {name: words.get(value.lower(), value) for name, value in pairs("--view", view).items()}
    with Client.find(url, data_dir) as client:
        items = _items(client, sources, unit, layer, outer_walls, north=north, floor=floor, views=views or None)
        answer = client.predict_floorplans(PredictionRequest(items=items, model_id=model, market=market))
    if as_json:
        print_json(answer)
    else:
        for item in answer.items:
            if isinstance(item, Prediction):
                _print_prediction(item, answer.synthetic)
    _report_failures(answer.items)


def features(
    sources: Sources,
    unit: InUnit = None,
    layer: Layer = None,
    outer_walls: OuterWalls = None,
    north: North = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Measure outlines. It needs no model.

    Example: fanlight floorplans features flat.dxf --layer OUTLINE
    """
    with Client.find(url, data_dir) as client:
        items = _items(client, sources, unit, layer, outer_walls, north=north)
        answer = client.measure_outlines(FeatureRequest(items=items))
    if as_json:
        print_json(answer)
    else:
        for item in answer.items:
            if not isinstance(item, FailedItem):
                rows = [(name, f"{value:.3f}") for name, value in item.features.items() if value is not None]
                print_table(("Feature", "Value"), rows, item.id)
    _report_failures(answer.items)


def _print_prediction(item: Prediction, synthetic: bool) -> None:
    print_table(
        ("Attribute", "Value", "Certainty", "Note"),
        [(name, *_shown(one), "" if one.better_than_constant else NO_BETTER) for name, one in item.attributes.items()],
        f"{item.id}: {item.area:,.1f} m²" + " (synthetic model, no guide to real flats)" * synthetic,
    )
    say(f"Similar training plans: {', '.join(plan.id for plan in item.similar)}.", "dim")
    for warning in item.warnings:
        say(warning, "yellow")


def _shown(attribute: Count | Boolean | Amount) -> tuple[str, str]:
    if isinstance(attribute, Amount):
        return f"{attribute.value:.3g}", f"80% from {attribute.low:.3g} to {attribute.high:.3g}"
    if isinstance(attribute, Count):
        return str(attribute.value), f"{attribute.probabilities[attribute.value]:.0%}"
    return "yes" if attribute.value else "no", f"{max(attribute.probability, 1 - attribute.probability):.0%}"


def _report_failures(items: Sequence[object]) -> None:
    failed = [item for item in items if isinstance(item, FailedItem)]
    for item in failed:
        tell(f"Error: {item.id}: {item.error.detail}", "red")
    if failed:
        raise typer.Exit(1)


def _items(
    client: Client, sources: list[str], unit: Unit | None, layer: str | None, outer_walls: str | None, **more: Any
) -> list[Item]:
    """What a file says of an outline wins over the options."""
    if outer_walls is not None:
        if not re.fullmatch(r"[0-9]+(\s*,\s*[0-9]+)*", outer_walls):
            raise typer.BadParameter("It takes edge numbers, such as 0,3.", param_hint="--outer-walls")
        more["outer_walls"] = [int(edge) for edge in outer_walls.split(",")]
    options = given(unit=unit, **more)
    return [
        Item.model_validate(options | {name: value for name, value in found.items() if name in Item.model_fields})
        for number, source in enumerate(sources, 1)
        for found in _read(client, source, number, unit, layer)
    ]


def _read(client: Client, source: str, number: int, unit: Unit | None, layer: str | None) -> Iterator[dict[str, Any]]:
    if _WRITTEN_OUT.match(source):
        yield {"id": f"Outline {number}", "outline": source}
    elif (path := Path(source)).suffix.lower() in (".dxf", ".dwg"):
        yield from (drawn.model_dump() | {"unit": "m"} for drawn in client.read_drawing(path, layer, unit))
    elif path.suffix.lower() in (".jsonl", ".ndjson"):
        for line, text in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
            try:
                yield from [{"id": f"{path.name}, line {line}"} | from_json(text)] if text.strip() else []
            except (ValueError, TypeError):
                fail(f"{path}, line {line}: it is not one whole JSON object.")
    else:
        yield {"id": path.name, "outline": path.read_text("utf-8-sig", "replace")}
