from typing import Any

from fanlight.shared.catalogue.heads import active_heads
from fanlight.shared.catalogue.markets import get_market
from fanlight.shared.catalogue.records import read_sales
from fanlight.shared.catalogue.signals import PRICE_RESIDUAL, replace_listing_signals
from fanlight.shared.catalogue.vectors import require_current_vectors
from fanlight.shared.database import Database, now
from fanlight.shared.embedder import Embedder
from fanlight.shared.jobs.queue import Json
from fanlight.shared.jobs.task import RunningJob
from fanlight.shared.model_cache import model_file
from fanlight.shared.processes import Progress, run_in_child
from fanlight.shared.schemas import Market
from fanlight.shared.service import Platform
from fanlight.valuation import catalogue, store
from fanlight.valuation.models.model import Model
from fanlight.valuation.options import TrainingOptions
from fanlight.valuation.plan_models import plan_model_file
from fanlight.valuation.preparation.outlines import PlanModel
from fanlight.valuation.preparation.properties import date_of
from fanlight.valuation.schemas import TrainingResult
from fanlight.valuation.training.report import Report

TRAIN = "valuation.train"


def train_model(platform: Platform, embedder: Embedder, job: RunningJob) -> Json:
    """The model takes the job's id, so a second attempt cannot leave two."""
    with platform.database.read() as connection:
        market = get_market(connection, job.market)
        done = store.versions(connection, market.id, job.id)
    if not done:
        options = TrainingOptions.model_validate(job.payload)
        space = embedder.model.space if options.photos else None
        if space:
            require_current_vectors(platform.database, job.market, space)
        plans = plan_model_file(platform, options.floorplan_model_id) if options.floorplan_model_id else None
        model, report, summary, residuals = run_in_child(
            _train, job.progress, platform.database, market, job.payload, space, plans, platform.settings.cores
        )
        saved = {store.model_key(market, job.id): model, store.report_key(market, job.id): report}
        with job.write_with_files(platform.files, store.model_folder(market, job.id), saved) as connection:
            store.add(connection, market.id, job.id, summary)
            # A model of the past answers back-dated requests by name. It must not take over today's.
            if options.as_of is None or len(store.versions(connection, market.id)) == 1:
                store.activate(connection, market.id, job.id)
                if residuals:
                    replace_listing_signals(connection, market.id, PRICE_RESIDUAL, job.id, residuals)
    with platform.database.read() as connection:
        version = store.version(connection, market.id, job.id)
    written = Report.model_validate_json(model_file(platform.files, store.report_key(market, job.id)))
    return TrainingResult(
        model_id=job.id,
        **version.model_dump(include={"version", "kind", "active", "sales", "accuracy"}),
        left_out=written.data.left_out,
        screened=len(written.data.screened),
        notes=written.notes,
    ).model_dump(mode="json")


def _train(
    progress: Progress,
    database: Database,
    market: Market,
    payload: Json,
    space: str | None,
    plans: bytes | None,
    cores: int,
) -> tuple[bytes, bytes, Json, dict[int, float]]:
    # Imported here, in the child, so that the server's start does not wait for the libraries that train.
    from fanlight.shared.work import open_work
    from fanlight.valuation.training.train import train

    progress(0.01, "Reading the sales")
    with database.read() as connection:
        heads = list(active_heads(connection, space, market.id).values()) if space else []
        records = read_sales(connection, market.id)
        sales = catalogue.training_sales(connection, records, space)
    options = TrainingOptions.model_validate(payload)
    plan_model = PlanModel.from_bytes(plans) if plans else None
    # Networks draw on torch's one random generator, so two at once would not be repeatable.
    with open_work(1 if options.kind == "neural" else cores, progress) as work:
        model, report, residuals = train(sales, heads, options, now().date(), work, market.area_unit, plan_model)
    by_listing = {}
    if residuals is not None:
        current = records.facts.filter(records.facts["past_sale_pk"].is_null())
        by_listing = dict(
            current.join(residuals, ["listing_id", "date"], nulls_equal=True).select("listing_pk", "residual").rows()
        )
    return model.to_bytes(), report.model_dump_json().encode(), _summary(model, report, options), by_listing


def _summary(model: Model, report: Report, options: TrainingOptions) -> dict[str, Any]:
    photos = model.encoder.photos
    return {
        "kind": options.kind,
        "seed": options.seed,
        "sales": report.data.sales,
        "fingerprint": report.data.fingerprint,
        "last_sale": report.data.last_sale,
        "latest_date": None if model.last_day is None else date_of(model.last_day),
        "space": photos.space if photos else None,
        "heads": {name: head.id for name, head in photos.heads.items()} if photos else {},
        "floorplan_model_id": options.floorplan_model_id if model.outlines and model.outlines.predictor else None,
        "accuracy": report.accuracy.model_dump(),
    }
