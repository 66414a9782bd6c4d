"""`fanlight floorplans`: training models, and looking after them. The commands that take outlines are in `outlines`."""

from pathlib import Path
from typing import Annotated

import typer

from fanlight.cli.client import Client
from fanlight.cli.commands import outlines
from fanlight.cli.commands.options import AsJson, DataDir, Url
from fanlight.cli.commands.outlines import OfMarket
from fanlight.cli.output import counted, print_json, print_rejected, print_table, say
from fanlight.cli.progress import follow, progress_bar
from fanlight.floorplans.options import TrainingOptions
from fanlight.floorplans.report import AmountAccuracy, Report, TargetReport
from fanlight.floorplans.schemas import TrainingResult
from fanlight.shared.schemas import Items

app = typer.Typer(no_args_is_help=True, help="Predict a flat's layout from its outline.")
app.command()(outlines.predict)
app.command()(outlines.features)

ModelId = Annotated[str, typer.Argument(metavar="MODEL", help="The model's id.")]


@app.command()
def train(
    files: Annotated[
        list[Path], typer.Argument(dir_okay=False, help="JSON Lines, or Swiss Dwellings as a zip or as its tables.")
    ],
    market: OfMarket = None,
    search_trials: Annotated[int, typer.Option(help="Other network settings to try, from a grid of 189.")] = 0,
    seed: int = 0,
    synthetic: Annotated[bool, typer.Option("--synthetic", help="Label the plans as generated.")] = False,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Train a floor-plan model, and print its accuracy on held-out groups.

    Example: fanlight floorplans train swiss-dwellings-v3.0.0.zip
    """
    options = TrainingOptions(search_trials=search_trials, seed=seed, synthetic=synthetic)
    with Client.find(url, data_dir) as client:
        with progress_bar("Uploading") as advance:
            job = client.start_floorplan_training(files, options, market=market, on_upload=advance)
        result = TrainingResult.model_validate(follow(client, job, "Training"))
        if as_json:
            print_json(result)
            return
        say(f"Trained version {result.version}: model {result.model_id}.", "bold")
        if not result.active:
            say("It is synthetic, so the model of real plans stays active.", "yellow")
        _print_report(client.floorplan_report(result.model_id), synthetic)


@app.command()
def report(
    model_id: ModelId = "active",
    market: OfMarket = None,
    page: Annotated[Path | None, typer.Option(help="Also write it to this file as HTML, with its plots.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Print a model's accuracy.

    Example: fanlight floorplans report --page report.html
    """
    with Client.find(url, data_dir) as client:
        model = client.floorplan_model(model_id, market)
        found = client.floorplan_report(model.id)
        if page:
            page.write_text(client.floorplan_report_page(model.id), encoding="utf-8")
    if as_json:
        print_json(found)
    else:
        _print_report(found, model.synthetic)


@app.command()
def models(market: OfMarket = None, as_json: AsJson = False, url: Url = None, data_dir: DataDir = None) -> None:
    """List the models, the newest first.

    Example: fanlight floorplans models
    """
    with Client.find(url, data_dir) as client:
        found = client.floorplan_models(market)
    if as_json:
        print_json(Items(items=found))
    elif not found:
        say("There is no floor-plan model. `fanlight floorplans train` makes one.")
    else:
        rows = [
            (one.id, one.market or "", str(one.version), f"{one.plans:,}", "yes" * one.active, "yes" * one.synthetic)
            for one in found
        ]
        print_table(("Model", "Market", "Version", "Plans", "Active", "Synthetic"), rows)


@app.command()
def activate(model_id: ModelId, as_json: AsJson = False, url: Url = None, data_dir: DataDir = None) -> None:
    """Make a model the one that predictions use.

    Example: fanlight floorplans activate 5f0c1e7a9b3d4c2e8a6b0d17
    """
    with Client.find(url, data_dir) as client:
        model = client.activate_floorplan_model(model_id)
    if as_json:
        print_json(model)
    else:
        say(f"Version {model.version} is active.")


@app.command()
def delete(model_id: ModelId, as_json: AsJson = False, url: Url = None, data_dir: DataDir = None) -> None:
    """Delete a model. Valuation models that were trained with it keep working.

    Example: fanlight floorplans delete 5f0c1e7a9b3d4c2e8a6b0d17
    """
    with Client.find(url, data_dir) as client:
        client.delete_floorplan_model(model_id)
    if as_json:
        print_json({"deleted": model_id})
    else:
        say(f"Deleted model {model_id}.")


def _print_report(report: Report, synthetic: bool) -> None:
    say(f"It learned from {counted(report.plans, 'plan')} in {counted(report.groups, 'group')}.")
    if report.duplicates:
        say(f"Dropped: {counted(report.duplicates, 'duplicate')}.")
    if report.rejected_count:
        say(f"Rejected: {counted(report.rejected_count, 'plan')}.")
    for note in report.notes:
        say(note, "yellow")
    print_rejected("plan", [(plan.source, plan.reason) for plan in report.rejected])
    print_table(
        ("Target", "Model", "Constant", "Note"),
        [
            (name, *_accuracy(target), "" if target.better_than_constant else outlines.NO_BETTER)
            for name, target in report.targets.items()
        ],
        "Accuracy on held-out groups" + " (synthetic plans, no guide to real flats)" * synthetic,
    )


def _accuracy(target: TargetReport) -> tuple[str, str]:
    found = target.accuracy
    if isinstance(found, AmountAccuracy):
        return f"R² {found.r2 or 0:.2f}, {found.coverage:.0%} inside the interval", "R² 0"
    within = "" if found.within_one is None else f", {found.within_one:.1%} within one"
    return f"{found.exact:.1%} right{within}", f"{found.constant_exact:.1%} right"
