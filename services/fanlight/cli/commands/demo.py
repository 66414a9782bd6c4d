import signal
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import platformdirs
import typer

from fanlight.cli.commands.options import Port
from fanlight.cli.commands.serve import read_settings, run_server
from fanlight.cli.output import fail, say
from fanlight.runtime.discovery import LocalServer, running_servers

_SAMPLE_FOLDER = "synthetic-sample"
_SECONDS_BETWEEN_LOOKS = 0.1


def demo(
    data_dir: Annotated[
        Path | None, typer.Option(help="The demo's own folder. By default, fanlight-demo in your user folder.")
    ] = None,
    port: Port = 8000,
) -> None:
    """Serve a synthetic market, train on it and value a home.

    The console and the API keep running until Ctrl-C. A second run reuses what the first one made.

    Example: fanlight demo --port 8080
    """
    settings = read_settings(data_dir=data_dir or platformdirs.user_data_path("fanlight-demo"), log_level="warning")
    if running := _server_on(settings.data_dir):
        fail(f"{settings.data_dir} is already being served, at {running.url}.")
    sample = _prepare_sample(settings.data_dir)

    # The server keeps the main thread, because that is where signals arrive.
    stopped = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        tour = pool.submit(_tour_when_ready, settings.data_dir, sample, stopped)
        tour.add_done_callback(_stop_server_on_failure)
        try:
            run_server(settings, port, [])
        finally:
            stopped.set()
    tour.result()


def _prepare_sample(data_dir: Path) -> Path:
    """The files are kept, so that a run on a later day imports the same sales and not a second set."""
    sample, aside = data_dir / _SAMPLE_FOLDER, data_dir / f"{_SAMPLE_FOLDER}.new"
    if sample.is_dir():
        return sample
    if data_dir.is_dir() and any(entry != aside for entry in data_dir.iterdir()):
        fail(f"{data_dir} holds other data. Give the demo a new or empty folder with --data-dir.")

    from fanlight.cli.sample import write_sample

    say("Generating a synthetic market: an invented town, its sales, and drawn pictures.")
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_sample(aside, pictured=70, neighbours=30)
    return aside.rename(sample)


def _server_on(data_dir: Path) -> LocalServer | None:
    return next((server for server in running_servers() if server.data_dir == data_dir), None)


def _tour_when_ready(data_dir: Path, sample: Path, stopped: threading.Event) -> None:
    while not stopped.wait(_SECONDS_BETWEEN_LOOKS):
        if server := _server_on(data_dir):
            from fanlight.cli.tour import give_tour

            give_tour(server, sample)
            return


def _stop_server_on_failure(tour: Future[None]) -> None:
    if tour.exception():
        signal.raise_signal(signal.SIGINT)
