from fanlight.search import store
from fanlight.search.index import QUIET_SECONDS, MarketIndex
from fanlight.search.indexes import Indexes
from fanlight.shared.catalogue.markets import all_markets, get_market
from fanlight.shared.catalogue.pipeline import SYNC_INDEX
from fanlight.shared.jobs.task import RunningJob
from fanlight.shared.service import Platform

OPTIMISE = "search.optimise"
REBUILD = "search.rebuild"


def sync(platform: Platform, indexes: Indexes, job: RunningJob) -> None:
    index = _index(platform, indexes, job)
    index.sync(job.progress)
    _optimise_later(platform, index, job)


def optimise(platform: Platform, indexes: Indexes, job: RunningJob) -> None:
    index = _index(platform, indexes, job)
    index.optimise(job.progress)
    _optimise_later(platform, index, job)


def rebuild(platform: Platform, indexes: Indexes, job: RunningJob) -> None:
    _index(platform, indexes, job).rebuild(job.progress)


def reopen(platform: Platform, indexes: Indexes, job: RunningJob) -> None:
    """Load, or rebuild, each index before the first search needs it."""
    indexes.prune()
    with job.write() as connection:
        for market in all_markets(connection):
            if store.has_photos(connection, market.id):
                platform.jobs.add_upkeep(connection, SYNC_INDEX, market.id)


def _optimise_later(platform: Platform, index: MarketIndex, job: RunningJob) -> None:
    if index.needs_optimising():
        with job.write() as connection:
            platform.jobs.add_upkeep(connection, OPTIMISE, job.market, QUIET_SECONDS)


def _index(platform: Platform, indexes: Indexes, job: RunningJob) -> MarketIndex:
    with platform.database.read() as connection:
        market = get_market(connection, job.market)
    return indexes.of(market)
