"""One entry for each item of a request. Plain dicts in the shapes of `schemas` keep large batches quick."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fanlight.floorplans.model import Model
from fanlight.floorplans.schemas import Item
from fanlight.shared.errors import FanlightError
from fanlight.shared.outlines.calibration import Amounts, Estimates
from fanlight.shared.outlines.features import measure
from fanlight.shared.outlines.predictor import Predictor
from fanlight.shared.outlines.reading import read_outlines
from fanlight.shared.outlines.vocabulary import CONTEXTS, TARGETS, Flat, context_names

Json = dict[str, Any]

_DECIMALS = 4


def features(items: Sequence[Item]) -> list[Json]:
    outlines, errors = read_outlines(items)
    measured = measure(outlines, inscribed=True) if len(outlines) else {}
    # The nudge settles ties, which drawings on a decimal grid often give. NaN is written as null.
    values = (np.array(list(measured.values())).T + 1e-9).round(6).tolist()
    found = {
        row: {"features": dict(zip(measured, own, strict=True))} for row, own in zip(outlines.rows, values, strict=True)
    }
    return _in_order(items, found, errors)


def predictions(model: Model, items: Sequence[Item], similar: int) -> list[Json]:
    outlines, errors = read_outlines(items)
    predictor, found = model.predictor, {}
    ignored = [name for name in CONTEXTS if name not in context_names(predictor.context)]
    for some in predictor.predict(outlines):
        nearest, unusual = model.library.similar(some.features, similar)
        columns = [
            _attributes(name, estimates, some.context in predictor.targets[name].informative)
            for name, estimates in some.estimates.items()
        ]
        areas = (some.features["area"] + 1e-9).round(2).tolist()
        for at, (row, *attributes) in enumerate(zip(some.rows.tolist(), *columns, strict=True)):
            warnings = list(_unused_inputs(outlines.flats[row], predictor, ignored))
            found[outlines.rows[row]] = {
                "area": areas[at],
                "attributes": dict(zip(some.estimates, attributes, strict=True)),
                "unusual": at in unusual,
                "similar": nearest[at],
                "warnings": [unusual[at], *warnings] if at in unusual else warnings,
            }
    return _in_order(items, found, errors)


def _attributes(name: str, estimates: Estimates, informative: bool) -> list[Json]:
    if isinstance(estimates, Amounts):
        # Outwards, so that rounding shuts no value out.
        scale = 10**_DECIMALS
        ends = np.floor(estimates.low * scale + 1e-6) / scale, np.ceil(estimates.high * scale - 1e-6) / scale
        rows = zip(estimates.value.round(_DECIMALS).tolist(), *(end.tolist() for end in ends), strict=True)
        return [{"value": v, "low": low, "high": high, "better_than_constant": informative} for v, low, high in rows]
    if TARGETS[name].kind == "boolean":
        chances = estimates.probabilities[:, 1].round(_DECIMALS).tolist()
        return [{"value": yes > 0.5, "probability": yes, "better_than_constant": informative} for yes in chances]
    levels = [str(level) for level in estimates.levels]
    return [
        {"value": value, "probabilities": dict(zip(levels, own, strict=True)), "better_than_constant": informative}
        for value, own in zip(estimates.value.tolist(), estimates.probabilities.round(6).tolist(), strict=True)
    ]


def _unused_inputs(flat: Flat, predictor: Predictor, ignored: Sequence[str]) -> Iterator[str]:
    for name in ignored:
        if getattr(flat, name) not in (None, {}):
            yield f"The model was trained without `{name}`, so it is not used."
    if flat.views and predictor.views:
        for name in sorted(flat.views.keys() - predictor.views):
            yield f"The view {name!r} is not used. The model knows: {', '.join(predictor.views)}."
        if 0 < len(missing := [n for n in predictor.views if flat.views.get(n) is None]) < len(predictor.views):
            yield f"These views are taken as unknown, not as absent: {', '.join(missing)}."


def _in_order(items: Sequence[Item], found: dict[int, Json], errors: dict[int, FanlightError]) -> list[Json]:
    return [
        {"id": item.id, **found[row]} if row in found else {"id": item.id, "error": errors[row].problem().model_dump()}
        for row, item in enumerate(items)
    ]
