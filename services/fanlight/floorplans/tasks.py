import tempfile
from contextlib import ExitStack
from pathlib import Path

from fanlight.floorplans import store
from fanlight.floorplans.data.uploads import Upload, read_uploads
from fanlight.floorplans.options import TrainingOptions
from fanlight.floorplans.report import Report
from fanlight.floorplans.schemas import TrainingResult
from fanlight.floorplans.training.dataset import Dataset
from fanlight.shared.catalogue.markets import get_market
from fanlight.shared.catalogue.plan_models import find_plan_model, plan_model_key
from fanlight.shared.errors import NotFoundError
from fanlight.shared.jobs.queue import Json, staged
from fanlight.shared.jobs.task import RunningJob
from fanlight.shared.model_cache import model_file
from fanlight.shared.processes import Progress, run_in_child
from fanlight.shared.service import Platform

TRAIN = "floorplans.train"
"""Takes `market`, `options`, and the `names` of the uploads, which are staged by their number."""


def train_model(platform: Platform, job: RunningJob) -> Json:
    """The model takes the job's id, so a second attempt cannot leave two."""
    with platform.database.read() as connection:
        market = get_market(connection, job.market) if job.payload["market"] else None
        done = find_plan_model(connection, job.id)
    folder = store.model_folder(market, job.id)
    if not done:
        _make_model(platform, job, folder)
    with platform.database.read() as connection:
        if (model := find_plan_model(connection, job.id)) is None:
            raise NotFoundError("The model was deleted as soon as it was made.")
        version = store.version(connection, model)
    report = Report.model_validate_json(model_file(platform.files, store.report_key(folder)))
    return TrainingResult(
        model_id=job.id,
        **version.model_dump(include={"version", "active", "plans", "targets"}),
        **report.model_dump(include={"duplicates", "rejected_count", "rejected", "notes"}),
    ).model_dump(mode="json")


def _make_model(platform: Platform, job: RunningJob, folder: str) -> None:
    options = TrainingOptions.model_validate(job.payload["options"])
    with ExitStack() as stack:
        # Made here, since a child that is killed could not remove it.
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fanlight-")))
        uploads = [
            Upload(name, stack.enter_context(platform.files.local(staged(job.id, str(at)))))
            for at, name in enumerate(job.payload["names"])
        ]
        model, report = run_in_child(_train, job.progress, uploads, scratch, options, platform.settings.cores)
    summary = report.model_dump(include={"plans", "inputs", "views"}) | {"targets": list(report.targets)}
    saved = {plan_model_key(folder): model, store.report_key(folder): report.model_dump_json().encode()}
    with job.write_with_files(platform.files, folder, saved) as connection:
        store.add(connection, job.payload["market"], job.id, folder, options.synthetic, summary)


def _train(
    progress: Progress, uploads: list[Upload], scratch: Path, options: TrainingOptions, cores: int
) -> tuple[bytes, Report]:
    intake = read_uploads(uploads, scratch, progress)
    progress(0.05, "Measuring the outlines")
    data = Dataset.of(intake, options.seed)

    # Imported here, in the child, so that the server never loads torch, and a refusal does not wait for it.
    from fanlight.floorplans.training.train import train
    from fanlight.shared.work import open_work

    with open_work(cores, progress) as work:
        model, report = train(intake, data, options, work)
    return model.to_bytes(), report
