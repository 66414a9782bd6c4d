from typing import Annotated

from fastapi import File, Form, Path, Query, Response, UploadFile
from fastapi.responses import HTMLResponse

from fanlight.floorplans import answers, store
from fanlight.floorplans.drawings import read_drawing
from fanlight.floorplans.model import Model
from fanlight.floorplans.options import TrainingOptions
from fanlight.floorplans.report import Report
from fanlight.floorplans.report_page import report_page
from fanlight.floorplans.schemas import (
    DrawnOutline,
    FeatureRequest,
    Measurements,
    ModelVersion,
    PredictionRequest,
    Predictions,
)
from fanlight.floorplans.tasks import TRAIN
from fanlight.shared import limits
from fanlight.shared.auth import Caller
from fanlight.shared.catalogue.plan_models import plan_model_key
from fanlight.shared.errors import TooLargeError
from fanlight.shared.model_cache import ModelCache, model_file
from fanlight.shared.outlines.vocabulary import Unit
from fanlight.shared.pages.rendering import page_response
from fanlight.shared.schemas import Items, Job, MarketId
from fanlight.shared.service import Platform
from fanlight.shared.web.dependencies import Reader, ThePlatform, Writer, api_router, provided
from fanlight.shared.web.responses import unchecked_json
from fanlight.shared.web.uploads import file_name, parse_json_field

router = api_router("floorplans", "/floorplans")


class Models(ModelCache[Model]):
    """A type of its own, by which the routes ask for it."""


TheModels = Annotated[Models, provided(Models)]
ModelId = Annotated[str, Path(description="A model's id, or `active`.", examples=[store.ACTIVE])]
OfMarket = Annotated[MarketId | None, Query(description="The market whose active model `active` stands for.")]


@router.post("/predict", response_model=Predictions)
def predict_attributes(
    caller: Reader, request: PredictionRequest, platform: ThePlatform, models: TheModels
) -> Response:
    """Predict flats' layouts from their outlines. An item that cannot be used has `error`."""
    with platform.database.read() as connection:
        found = store.resolve(connection, caller, request.model_id, request.market)
    items = answers.predictions(models.get(found.id, plan_model_key(found.folder)), request.items, request.similar)
    return unchecked_json({"model_id": found.id, "synthetic": found.synthetic, "items": items})


@router.post("/features", response_model=Measurements)
def measure_outlines(_caller: Reader, request: FeatureRequest) -> Response:
    """Measure outlines. It needs no model."""
    return unchecked_json({"items": answers.features(request.items)})


@router.post("/outlines", max_body_size=limits.DRAWING_BYTES)
def read_dxf_outlines(
    _caller: Reader,
    file: Annotated[UploadFile, File(description="A DXF drawing.")],
    layer: Annotated[str | None, Form(description="Needed if several layers have closed polylines.")] = None,
    unit: Annotated[Unit | None, Form(description="In place of the one that the drawing states.")] = None,
) -> Items[DrawnOutline]:
    """The closed polylines of a DXF file, as items for `predict` or `features`. Nothing is stored."""
    return Items(items=read_drawing(file.file, layer, unit))


@router.post("/models", status_code=202, max_body_size=limits.PLAN_BYTES)
def train_floorplan_model(
    caller: Writer,
    platform: ThePlatform,
    files: Annotated[list[UploadFile], File(description="JSON Lines, or Swiss Dwellings as a zip or as tables.")],
    market: Annotated[MarketId | None, Form(description="Without one, only unlimited keys reach the model.")] = None,
    options: Annotated[
        str, Form(description="JSON: `network`, `search_trials`, `seed`, `synthetic`.", examples=["{}"])
    ] = "",
) -> Job:
    """Train, test and calibrate a model on the uploaded plans. It becomes the active one."""
    with platform.database.read() as connection:
        store.require_scope(connection, caller, market)
    if len(files) > limits.PLAN_FILES:
        raise TooLargeError(f"A request may hold {limits.PLAN_FILES} files, and this one holds {len(files)}.")
    chosen = parse_json_field("options", options, TrainingOptions).model_dump(mode="json")
    payload = {"market": market, "options": chosen, "names": [file_name(file) for file in files]}
    return platform.jobs.start(TRAIN, market, payload, {str(at): file.file for at, file in enumerate(files)})


@router.get("/models")
def list_floorplan_models(
    caller: Reader, platform: ThePlatform, market: Annotated[MarketId | None, Query(description="Only its own.")] = None
) -> Items[ModelVersion]:
    """All that the key reaches, the newest first."""
    with platform.database.read() as connection:
        if market:
            store.require_scope(connection, caller, market)
        return Items(items=store.versions(connection, [market] if market else caller.markets))


@router.get("/models/{model_id}")
def get_floorplan_model(
    caller: Reader, model_id: ModelId, platform: ThePlatform, market: OfMarket = None
) -> ModelVersion:
    with platform.database.read() as connection:
        return store.version(connection, store.resolve(connection, caller, model_id, market))


@router.post("/models/{model_id}/activate")
def activate_floorplan_model(caller: Writer, model_id: str, platform: ThePlatform) -> ModelVersion:
    with platform.database.write() as connection:
        found = store.resolve(connection, caller, model_id, None)
        store.activate(connection, found.market, found.id)
        return store.version(connection, found)


@router.delete("/models/{model_id}", status_code=204)
def delete_floorplan_model(caller: Writer, model_id: str, platform: ThePlatform, models: TheModels) -> None:
    """Delete a model, with its copy of the plans. If it was active, the one before it takes over."""
    with platform.database.write() as connection:
        found = store.resolve(connection, caller, model_id, None)
        store.remove(connection, found.market, found.id)
    platform.files.delete_folder(found.folder)
    models.forget(found.id)


@router.get("/models/{model_id}/report")
def get_floorplan_report(caller: Reader, model_id: ModelId, platform: ThePlatform, market: OfMarket = None) -> Report:
    """Each target's accuracy on held-out groups, against a constant."""
    return _report(platform, caller, model_id, market)[1]


@router.get("/models/{model_id}/report/page", response_class=HTMLResponse)
def print_floorplan_report(
    caller: Reader, model_id: ModelId, platform: ThePlatform, market: OfMarket = None
) -> HTMLResponse:
    """The report as one HTML file with its plots."""
    return page_response(report_page(*_report(platform, caller, model_id, market)))


def _report(platform: Platform, caller: Caller, model_id: str, market: str | None) -> tuple[ModelVersion, Report]:
    with platform.database.read() as connection:
        found = store.resolve(connection, caller, model_id, market)
        version = store.version(connection, found)
    return version, Report.model_validate_json(model_file(platform.files, store.report_key(found.folder)))
