import pathlib
import tempfile
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from fastapi import File, Form, Path, Response, UploadFile

from fanlight.shared import limits
from fanlight.shared.errors import FanlightError
from fanlight.shared.schemas import Items, Job, Market
from fanlight.shared.tables import TableOptions, read_table
from fanlight.shared.web.dependencies import (
    ReadMarket,
    TheEmbedder,
    ThePlatform,
    WriteMarket,
    Writer,
    api_router,
    provided,
)
from fanlight.shared.web.responses import unchecked_json
from fanlight.shared.web.uploads import PhotoBatch, embed_uploads, file_name, parse_json_field
from fanlight.valuation import store
from fanlight.valuation.market_index.table import index_points
from fanlight.valuation.options import IndexPoint, TrainingOptions
from fanlight.valuation.plan_models import choose_plan_model
from fanlight.valuation.schemas import ModelVersion, PhotoValuationRequest, Subject, ValuationRequest, Valuations
from fanlight.valuation.tasks import TRAIN
from fanlight.valuation.training.report import PriceIndex, Report
from fanlight.valuation.valuer import Answer, Valuer

router = api_router("valuation", "/markets/{market}")

TheValuer = Annotated[Valuer, provided(Valuer)]
ModelId = Annotated[str, Path(description="A model's id, or `active`.", examples=[store.ACTIVE])]


@router.post("/models", status_code=202)
def train_model(
    market: WriteMarket, caller: Writer, platform: ThePlatform, options: TrainingOptions | None = None
) -> Job:
    """Train, test and calibrate a model on the market's sales. It becomes the active one, unless `as_of` is given."""
    options = options or TrainingOptions()
    payload = options.model_dump(mode="json")
    with platform.database.write() as connection:
        if options.adjust_for_time and not options.index:
            payload["index"] = store.own_index(connection, market.id)
        if options.outlines:
            payload["floorplan_model_id"] = choose_plan_model(connection, caller, market, options.floorplan_model_id)
        return platform.jobs.add(connection, TRAIN, market.id, payload)


@router.get("/models")
def list_models(market: ReadMarket, platform: ThePlatform) -> Items[ModelVersion]:
    """The newest first."""
    with platform.database.read() as connection:
        return Items(items=store.versions(connection, market.id))


@router.post("/models/rollback")
def roll_back_model(market: WriteMarket, platform: ThePlatform) -> ModelVersion:
    """Make active the model that was active before."""
    with platform.database.write() as connection:
        store.roll_back(connection, market.id)
        return store.version(connection, market.id, None)


@router.get("/models/{model_id}")
def get_model(market: ReadMarket, model_id: ModelId, valuer: TheValuer) -> ModelVersion:
    return valuer.version(market, model_id)


@router.delete("/models/{model_id}", status_code=204)
def delete_model(market: WriteMarket, model_id: ModelId, platform: ThePlatform, valuer: TheValuer) -> None:
    """Delete a model, with its copy of the sales. If it was active, the one before it takes over."""
    with platform.database.write() as connection:
        model_id = store.resolve(connection, market.id, model_id)
        store.remove(connection, market.id, model_id)
    platform.files.delete_folder(store.model_folder(market, model_id))
    valuer.forget(model_id)


@router.post("/models/{model_id}/activate")
def activate_model(market: WriteMarket, model_id: ModelId, platform: ThePlatform) -> ModelVersion:
    with platform.database.write() as connection:
        store.activate(connection, market.id, store.resolve(connection, market.id, model_id))
        return store.version(connection, market.id, None)


@router.get("/models/{model_id}/report")
def get_model_report(market: ReadMarket, model_id: ModelId, valuer: TheValuer) -> Report:
    """Accuracy on unseen sales, the ratio study, importance, what the photos add, and what was left out."""
    return valuer.report(market, model_id)


@router.get("/models/{model_id}/index")
def get_model_index(market: ReadMarket, model_id: ModelId, valuer: TheValuer) -> PriceIndex:
    """The price index that the model values with, by month, to the end of its projection."""
    return valuer.report(market, model_id).index


@router.put("/index")
def put_own_index(
    market: WriteMarket,
    platform: ThePlatform,
    table: Annotated[UploadFile, File(description="A table with `date`, `value` and, if you like, `region`.")],
    options: Annotated[str, Form(description="JSON that settles how the table is read.", examples=["{}"])] = "",
) -> Items[IndexPoint]:
    """Bring your own price index. Models trained from now on use it in place of the fitted one."""
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "table")
        path.write_bytes(table.file.read())
        points = index_points(read_table(path, file_name(table), parse_json_field("options", options, TableOptions)))
    with platform.database.write() as connection:
        store.set_own_index(connection, market.id, [point.model_dump(mode="json") for point in points])
    return Items(items=points)


@router.get("/index")
def get_own_index(market: ReadMarket, platform: ThePlatform) -> Items[IndexPoint]:
    """The index that you brought, if any. A model serves the one that it values with."""
    with platform.database.read() as connection:
        return Items(items=[IndexPoint(**point) for point in store.own_index(connection, market.id) or []])


@router.delete("/index", status_code=204)
def delete_own_index(market: WriteMarket, platform: ThePlatform) -> None:
    """Models trained from now on fit their index again."""
    with platform.database.write() as connection:
        store.set_own_index(connection, market.id, None)


@router.post("/valuations", response_model=Valuations)
def value_homes(market: ReadMarket, request: ValuationRequest, valuer: TheValuer) -> Response:
    """Value stored listings or described properties. An item that cannot be valued has `error`."""
    return _respond(market, request.items, request.coverage, valuer.value(market, request.items, request))


@router.post("/valuations/photos", response_model=Valuations, max_body_size=limits.PHOTO_BATCH_BYTES)
def value_home_with_photos(
    market: ReadMarket,
    valuer: TheValuer,
    embedder: TheEmbedder,
    files: PhotoBatch,
    request: Annotated[
        str,
        Form(
            description="JSON: the fields of one item, and the options of a valuation.",
            examples=['{"property": {"living_area": 120, "bedrooms": 3}}'],
        ),
    ],
) -> Response:
    """Value one home with the uploaded photos. Nothing is stored."""
    parsed = parse_json_field("request", request, PhotoValuationRequest)
    vectors = []
    for upload, outcome in zip(files, embed_uploads(embedder, files), strict=True):
        if isinstance(outcome, FanlightError):
            raise type(outcome)(f"{file_name(upload)}: {outcome}")
        vectors.append(outcome)
    answer = valuer.value(market, [parsed], parsed, np.unique(vectors, axis=0))
    return _respond(market, [parsed], parsed.coverage, answer)


def _respond(market: Market, subjects: Sequence[Subject], coverage: float, answer: Answer) -> Response:
    items = [
        {"listing_id": subject.listing_id, "error": outcome.problem().model_dump()}
        if isinstance(outcome, FanlightError)
        else outcome
        for subject, outcome in zip(subjects, answer.outcomes, strict=True)
    ]
    return unchecked_json(
        {"model_id": answer.model_id, "currency": market.currency, "coverage": coverage, "items": items}
    )
