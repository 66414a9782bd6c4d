"""The composition root: the one place that knows every service."""

import importlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, TypeVar

from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from fanlight.embedding.remote import RemoteEmbedder
from fanlight.runtime.app import create_app
from fanlight.runtime.migrations import migrate
from fanlight.shared.auth import Keys
from fanlight.shared.database import Database
from fanlight.shared.embedder import Embedder
from fanlight.shared.errors import SetupError
from fanlight.shared.files import open_files
from fanlight.shared.jobs.queue import JobQueue
from fanlight.shared.jobs.runner import JobRunner
from fanlight.shared.jobs.task import Lane, Task
from fanlight.shared.service import Platform, Service
from fanlight.shared.settings import Settings

if TYPE_CHECKING:
    from fanlight.shared.jobs.broker import Broker

_Part = TypeVar("_Part", JobRunner, "Broker")

SERVICES = ("listings", "embedding", "rooms", "search", "voting", "floorplans", "valuation")
_WITHOUT_VECTORS = {"listings", "floorplans"}
_SQLITE_FILE = "fanlight.db"


def has_database(settings: Settings) -> bool:
    """Opening one that is not there would make it."""
    return settings.database_url is not None or (settings.data_dir / _SQLITE_FILE).is_file()


def open_database(settings: Settings) -> Database:
    url = settings.database_url
    return Database(url.get_secret_value() if url else settings.data_dir / _SQLITE_FILE)


def platform_on(settings: Settings, database: Database) -> Platform:
    files = open_files(settings)
    return Platform(settings, database, files, JobQueue(database, files))


@contextmanager
def open_platform(settings: Settings) -> Iterator[Platform]:
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(open_database(settings)) as database:
        migrate(database)
        yield platform_on(settings, database)


@contextmanager
def open_app(settings: Settings, names: Collection[str], admin_key: str, local_key: str) -> Iterator[FastAPI]:
    """The app for the named services, with their jobs running here or on workers for as long as it is open."""
    if unknown := set(names) - set(SERVICES):
        raise SetupError(f"There is no service {unknown.pop()!r}. The services are {', '.join(SERVICES)}.")
    with ExitStack() as stack:
        platform = stack.enter_context(open_platform(settings))
        embedder = _open_embedder(stack, settings, names, admin_key)
        services = _open_services(stack, names, platform, embedder)
        own = [service for name, service in services.items() if not _left_to_workers(name, settings)]
        if own:
            _start(stack, JobRunner(platform, _tasks(own)))
        parts = list(services.values())
        if settings.redis_url:
            broker = _start(stack, _broker(platform, _tasks(parts)))
            parts.append(Service([], checks={"redis": broker.check}))
        yield create_app(platform, Keys(platform.database, [admin_key, local_key]), embedder, parts)


@contextmanager
def open_worker(settings: Settings, lanes: Collection[Lane]) -> Iterator[tuple[JobRunner, "Broker"]]:
    """The tasks of all services, and no image model."""
    key = settings.embedding_key or settings.api_key
    if not (settings.redis_url and settings.embedding_url and key):
        raise SetupError("A worker needs FANLIGHT_REDIS_URL, FANLIGHT_EMBEDDING_URL and FANLIGHT_API_KEY.")
    with ExitStack() as stack:
        platform = stack.enter_context(open_platform(settings))
        embedder = stack.enter_context(closing(RemoteEmbedder(str(settings.embedding_url), key.get_secret_value())))
        names = [name for name in SERVICES if _left_to_workers(name, settings)]
        tasks = _tasks(_open_services(stack, names, platform, embedder).values())
        runner = _start(stack, JobRunner(platform, tasks, polling=False))
        yield runner, _start(stack, _broker(platform, tasks, lanes))


def _left_to_workers(name: str, settings: Settings) -> bool:
    """Without a Qdrant server, only the search service's own process can open the index."""
    return settings.redis_url is not None and (name != "search" or settings.qdrant_url is not None)


def _open_services(
    stack: ExitStack, names: Collection[str], platform: Platform, embedder: Embedder | None
) -> dict[str, Service]:
    services = {
        name: stack.enter_context(closing(build_service(name, platform, embedder)))
        for name in SERVICES
        if name in names
    }
    # Requests and jobs already share the cores, and BLAS's own threads spin while they wait for a busy one.
    stack.enter_context(threadpool_limits(1, "blas"))
    with platform.database.write() as connection:
        for task in (task for service in services.values() for task in service.on_start):
            platform.jobs.add_upkeep(connection, task, None)
    return services


def _tasks(services: Iterable[Service]) -> list[Task]:
    return [task for service in services for task in service.tasks]


def _broker(platform: Platform, tasks: Iterable[Task], served: Collection[Lane] = ()) -> "Broker":
    from fanlight.shared.jobs.broker import Broker

    return Broker(platform, tasks, served)


def _start(stack: ExitStack, part: _Part) -> _Part:
    part.start()
    stack.callback(part.stop)
    return part


def _open_embedder(stack: ExitStack, settings: Settings, names: Collection[str], admin_key: str) -> Embedder | None:
    if "embedding" in names:
        # Imported here, like the services, so that a process loads only the libraries that it runs.
        from fanlight.embedding.engine import open_engine

        return stack.enter_context(closing(open_engine(settings)))
    if set(names) <= _WITHOUT_VECTORS:
        return None
    if settings.embedding_url is None:
        raise SetupError("These services need the embedding service. Run it too, or set FANLIGHT_EMBEDDING_URL.")
    key = settings.embedding_key.get_secret_value() if settings.embedding_key else admin_key
    return stack.enter_context(closing(RemoteEmbedder(str(settings.embedding_url), key)))


def build_service(name: str, platform: Platform, embedder: Embedder | None) -> Service:
    build = importlib.import_module(f"fanlight.{name}.service").build
    service: Service = build(platform) if name in _WITHOUT_VECTORS else build(platform, embedder)
    return service
