"""The servers that the stack depends on, asked as the services ask them."""

from collections.abc import Iterator
from contextlib import closing

from fanlight.embedding.remote import RemoteEmbedder
from fanlight.runtime.compose import platform_on
from fanlight.runtime.doctor.findings import Remark
from fanlight.search.indexes import open_indexes
from fanlight.shared.database import Database
from fanlight.shared.settings import Settings


def check_redis(settings: Settings, database: Database) -> Iterator[Remark]:
    if settings.redis_url:
        from fanlight.shared.jobs.broker import Broker

        Broker(platform_on(settings, database), []).check()
        yield "ok", "It answers."


def check_qdrant(settings: Settings, database: Database) -> Iterator[Remark]:
    if settings.qdrant_url:
        # The check embeds nothing.
        with (
            closing(RemoteEmbedder("", "")) as unused,
            closing(open_indexes(platform_on(settings, database), unused)) as indexes,
        ):
            indexes.check()
        yield "ok", "It answers."
