"""`fanlight doctor`: what is wrong with an installation, and how to mend it. It migrates and downloads nothing."""

from collections.abc import Generator, Iterator
from contextlib import closing

import sqlalchemy as sa

from fanlight.runtime.compose import has_database, open_database
from fanlight.runtime.doctor import machine, model, neighbours, network, store
from fanlight.runtime.doctor.findings import Finding, Remark
from fanlight.shared.settings import Settings


def examine(settings: Settings, *, deep: bool) -> Iterator[Finding]:
    yield from _findings("settings", machine.check_variables())
    yield from _findings("data folder", machine.check_data_folder(settings))
    yield from _findings("network", network.check_exposure(settings))
    yield from _findings("server", network.check_running_servers(settings))
    image_model = model.ModelCheck(settings)
    yield from _findings("image model", image_model.run())

    if not has_database(settings):
        yield Finding("database", "ok", "There is none yet. The first start makes it.")
        return
    with closing(open_database(settings)) as database:
        yield from _findings("redis", neighbours.check_redis(settings, database))
        yield from _findings("qdrant", neighbours.check_qdrant(settings, database))
        # The other checks read tables, which must be there and as this version knows them.
        if (yield from _findings("database", store.check_database(database, deep=deep))):
            yield from _findings("files", store.check_files(settings, database, deep=deep))
            yield from _findings("jobs", store.check_jobs(database))
            if image_model.space:
                yield from _findings("vectors", model.check_space(database, image_model.space))


def _findings(part: str, remarks: Iterator[Remark]) -> Generator[Finding, None, bool]:
    """Returns whether all is well. A check that fails is a finding, and the others still run."""
    well = True
    try:
        for state, message in remarks:
            well &= state == "ok"
            yield Finding(part, state, message)
    except Exception as error:
        yield Finding(part, "fault", _explain(error))
        return False
    return well


def _explain(error: BaseException) -> str:
    """With the database driver's own words, which a caller of the API is spared."""
    if isinstance(error, sa.exc.DBAPIError):
        return str(error.orig).partition("\n")[0]
    if isinstance(error.__cause__, sa.exc.DBAPIError):
        return f"{error} {_explain(error.__cause__)}"
    return str(error)
