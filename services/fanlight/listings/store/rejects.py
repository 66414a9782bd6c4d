"""The file of each import's rejected rows. It lasts as long as the import's job."""

import sqlalchemy as sa

from fanlight.shared.catalogue.markets import all_markets
from fanlight.shared.jobs.table import jobs
from fanlight.shared.schemas import Market
from fanlight.shared.service import Platform


def rejects_key(market: Market, job_id: str = "") -> str:
    return f"{market.folder}/rejected/{job_id}"


def remove_forgotten_rejects(platform: Platform) -> None:
    with platform.database.read() as connection:
        markets = all_markets(connection)
    for market in markets:
        # Listed first: the file of a job that starts meanwhile must not look forgotten.
        keys = {file.key for file in platform.files.walk(rejects_key(market))}
        wanted = sa.select(jobs.c.id).where(jobs.c.market == market.id, jobs.c.state.not_in(("failed", "cancelled")))
        with platform.database.read() as connection:
            keys -= {rejects_key(market, job_id) for job_id in connection.scalars(wanted)}
        for key in keys:
            platform.files.delete(key)
