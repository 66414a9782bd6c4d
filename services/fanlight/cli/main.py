"""The `fanlight` command."""

import gc
from importlib.metadata import version
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from typer.core import TyperGroup

from fanlight.cli.client import ClientError
from fanlight.cli.commands import (
    backup,
    classify,
    demo,
    doctor,
    floorplans,
    imports,
    jobs,
    keys,
    markets,
    reindex,
    search,
    serve,
    studies,
    train,
    value,
    worker,
)
from fanlight.cli.output import fail, say
from fanlight.shared.errors import FanlightError

# At Python's default, a server's start and each batch of 10,000 items set off collections that walk every library.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class _Commands(TyperGroup):
    """Says a fault that the user can mend in one line. Anything else is a bug, and keeps its traceback."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (ClientError, FanlightError) as error:
            fail(str(error))
        except ValidationError as error:
            fail("; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()))
        except OSError as error:
            if error.filename is None:
                raise
            fail(f"{error.filename}: {error.strerror}.")


def _print_version(asked: bool) -> None:
    if asked:
        say(f"fanlight {version('fanlight')}")
        raise typer.Exit


app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Room labels, look-alike search and explained valuations for homes.

    Start with `fanlight demo`. The other commands find a server on this machine by themselves.
    """


app.command()(demo.demo)
app.command()(serve.serve)
app.command()(worker.worker)
app.command()(worker.migrate)
app.command("import")(imports.import_listings)
app.command()(classify.classify)
app.command()(search.search)
app.command()(train.train)
app.command()(value.value)
app.command()(markets.markets)
app.command()(doctor.doctor)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(reindex.reindex)
app.add_typer(floorplans.app, name="floorplans")
app.add_typer(studies.app, name="studies")
app.add_typer(jobs.app, name="jobs")
app.add_typer(keys.app, name="keys")


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    app(prog_name="fanlight")
