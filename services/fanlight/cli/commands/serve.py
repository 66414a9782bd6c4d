from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import ValidationError

from fanlight.cli.client.connection import given
from fanlight.cli.commands.options import Port
from fanlight.cli.output import fail
from fanlight.runtime.discovery import running_servers

if TYPE_CHECKING:
    from fanlight.shared.settings import Settings


def serve(
    data_dir: Annotated[
        Path | None, typer.Option(help="Where the data is kept. By default FANLIGHT_DATA_DIR, or your user folder.")
    ] = None,
    port: Port = 8000,
    only: Annotated[str, typer.Option(metavar="A,B", help="Run only these services, such as embedding,rooms.")] = "",
    host: Annotated[
        str | None, typer.Option(help="The address to listen on. By default 127.0.0.1. For all, 0.0.0.0.")
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(help="Serve HTTPS with this PEM certificate and its chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key, unless the same file holds it.")] = None,
    public_url: Annotated[str | None, typer.Option(help="How others reach the server. Links start with it.")] = None,
) -> None:
    """Run the API and its jobs until Ctrl-C.

    Example: fanlight serve --data-dir ./data --port 8080
    """
    settings = read_settings(data_dir=data_dir, host=host, tls_cert=tls_cert, tls_key=tls_key, public_url=public_url)
    run_server(settings, port, only.replace(",", " ").split())


def read_settings(**options: Any) -> "Settings":
    """An option, unless it is None, overrides the environment."""
    from fanlight.shared.settings import Settings

    try:
        return Settings(**given(**options))
    except ValidationError as error:
        fail("; ".join(f"FANLIGHT_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors()))


def settings_in_use(data_dir: Path | None) -> "Settings":
    """Where neither the argument nor the environment names a store, that of the server on this machine."""
    settings = read_settings(data_dir=data_dir)
    if {"data_dir", "database_url"} & settings.model_fields_set:
        return settings
    served = sorted({server.data_dir for server in running_servers()})
    if len(served) > 1:
        fail(f"Several folders are being served: {', '.join(map(str, served))}. Choose with --data-dir.")
    return read_settings(data_dir=served[0]) if served else settings


def run_server(settings: "Settings", port: int, only: list[str]) -> None:
    from fanlight.runtime import server

    with suppress(KeyboardInterrupt):
        server.serve(settings, port, only)
