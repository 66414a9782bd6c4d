"""What the demo does and prints once its server answers."""

import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import httpx2

from fanlight.cli import sample
from fanlight.cli.client import Client, ClientError
from fanlight.cli.client.locating import locate
from fanlight.cli.commands.imports import summary
from fanlight.cli.commands.train import print_report
from fanlight.cli.commands.value import print_valuation
from fanlight.cli.output import fail, say
from fanlight.cli.progress import follow
from fanlight.cli.sample.flats import generate_flats, write_flats
from fanlight.cli.showcase import fill_screens
from fanlight.floorplans.options import NetworkSettings, TrainingOptions
from fanlight.listings.schemas import ImportResult
from fanlight.runtime.discovery import LocalServer, signed_in
from fanlight.shared.schemas import Job, Market
from fanlight.valuation.schemas import FailedValuation, Subject, ValuationRequest

_MARKET = "sample"
_HOME = "S0001"
_OUTLINE = "POLYGON ((0 0, 3 0, 3 1.6, 6 1.6, 6 0, 11 0, 11 8, 0 8, 0 0))"
_PLANS = 600
_PLAN_OPTIONS = TrainingOptions(network=NetworkSettings(blocks=2, units=64), synthetic=True)
"""A small network, to keep the demo quick."""


def give_tour(server: LocalServer, folder: Path) -> None:
    try:
        with Client(server.url, server.key) as client:
            market = _load(client, folder)
            fill_screens(client, _MARKET, _HOME, folder)
            print_report(market, client.report(_MARKET))
            say()
            answer = client.value(_MARKET, ValuationRequest(items=[Subject(listing_id=_HOME)]))
    except ClientError as error:
        # The server is in this process, so if it does not answer, the user has stopped it.
        if isinstance(error.__cause__, httpx2.RequestError):
            return
        raise
    (valuation,) = answer.items
    if isinstance(valuation, FailedValuation):
        raise ClientError(valuation.error)
    print_valuation(market, valuation, answer.coverage)
    _suggest(server, folder / sample.PHOTOS / _HOME)


def _load(client: Client, folder: Path) -> Market:
    """Each step is skipped or harmless if an earlier run got that far."""
    if any(market.id == _MARKET and not market.synthetic for market in client.markets()):
        fail(f"The market {_MARKET!r} holds other data. Give the demo a new folder with --data-dir.")
    market = client.put_market(_MARKET, sample.MARKET)
    say()
    for job in client.jobs(_MARKET).items:
        if not job.ended:
            follow(client, job, "Finishing what the last run began")
    # It trains while the pictures are imported.
    plans = None if client.floorplan_models() else _start_on_plans(client, folder)
    if client.models(_MARKET):
        say(f"The synthetic market {_MARKET!r} and its model are there from an earlier run.")
        _finish_plans(client, plans)
        return market

    say("Importing the synthetic market, and labelling its pictures.")
    job = client.start_import(_MARKET, folder / sample.TABLE, folder / sample.PHOTOS)
    say(summary(_MARKET, ImportResult.model_validate(follow(client, job, "Importing"))))
    _finish_plans(client, plans)
    say("Training a valuation model on the synthetic sales.")
    follow(client, client.start_training(_MARKET), "Training")
    return market


def _start_on_plans(client: Client, folder: Path) -> Job:
    earlier = (job for job in client.jobs().items if job.name == "floorplans.train" and not job.ended)
    plans = write_flats(folder / sample.PLANS, generate_flats(_PLANS))
    return next(earlier, None) or client.start_floorplan_training([plans], _PLAN_OPTIONS)


def _finish_plans(client: Client, job: Job | None) -> None:
    if job:
        say(f"Training a floor-plan model on {_PLANS} synthetic plans.")
        follow(client, job, "Training")


def _suggest(server: LocalServer, pictures: Path) -> None:
    with suppress(ValueError):
        pictures = pictures.relative_to(Path.cwd())
    commands = (
        ["search", _MARKET, "a modern kitchen with an island", "--max-price", "500000"],
        ["search", _MARKET, "--photo", str(pictures / "kitchen.jpg")],
        ["classify", str(pictures)],
        ["value", _MARKET, "--fact", "living_area=120", "--fact", "bedrooms=3", "--fact", "postal_code=1020"],
        ["floorplans", "predict", _OUTLINE, "--outer-walls", "0,1,2,3,4", "--north", "0", "--floor", "2"],
    )
    choice = [] if _is_found(server) else ["--data-dir", str(server.data_dir)]
    say("Try these on the synthetic market, in another terminal:", "bold")
    for command in commands:
        say(f"  {shlex.join([_program(), *command, *choice])}")
    say()
    say(f"The API's docs sandbox: {signed_in(f'{server.url}/docs', server.key)}")
    say(f"The console: {signed_in(f'{server.url}/', server.key)}", "bold")
    say("Press Ctrl-C to stop.")


def _program() -> str:
    """As the user started it, since the environment that holds it may not be on the PATH."""
    return sys.argv[0] if Path(sys.argv[0]).stem == "fanlight" and not shutil.which("fanlight") else "fanlight"


def _is_found(server: LocalServer) -> bool:
    try:
        return locate(None, None)[0] == server.url
    except ClientError:
        return False
