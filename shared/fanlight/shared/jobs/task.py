"""What a service writes to take part in jobs."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from fanlight.shared.database import Database
from fanlight.shared.files import FileStore
from fanlight.shared.jobs import lifecycle
from fanlight.shared.jobs.queue import JobQueue, Json
from fanlight.shared.jobs.table import jobs

Lane = Literal["imports", "photos", "training", "upkeep"]
"""Each lane has its own workers, so that slow work of one kind never delays another."""

_SECONDS_BETWEEN_REPORTS = 0.25


class ShutdownError(Exception):
    """The process is stopping. The job goes back to the queue, and the attempt does not count."""


@dataclass(frozen=True)
class Then:
    """Returned by a task that has more to do once its children have succeeded. No worker waits meanwhile."""

    task: str
    payload: Json


@dataclass(frozen=True)
class Task:
    """`run` may be called again after a crash or an `UnavailableError`, so it must be idempotent.

    Any other `FanlightError` fails the job at once, with that message.
    """

    name: str
    lane: Lane
    run: Callable[["RunningJob"], Json | Then | None]


def by_lane(tasks: Iterable[Task]) -> dict[Lane, list[str]]:
    """The names of the tasks in each lane that has any."""
    names: dict[Lane, list[str]] = {}
    for task in tasks:
        names.setdefault(task.lane, []).append(task.name)
    return names


class RunningJob:
    def __init__(self, lease: lifecycle.Lease, database: Database, queue: JobQueue, stopping: threading.Event) -> None:
        self.id = lease.job_id
        self.payload = lease.payload
        self._lease = lease
        self._database = database
        self._queue = queue
        self._stopping = stopping
        self._children = 0
        self._reported: tuple[float, str | None] = (0.0, None)

    @property
    def market(self) -> str:
        if self._lease.market is None:
            raise LookupError(f"The job {self._lease.task} has no market.")
        return self._lease.market

    @contextmanager
    def write(self, *, bulk: bool = False) -> Iterator[sa.Connection]:
        """A transaction that starts only if the job is still this worker's, and has not been cancelled."""
        if self._stopping.is_set():
            raise ShutdownError
        with self._database.write(bulk=bulk) as connection:
            lifecycle.update(connection, self._lease)
            yield connection

    @contextmanager
    def write_with_files(self, files: FileStore, folder: str, by_key: Mapping[str, bytes]) -> Iterator[sa.Connection]:
        """As `write`, once these files are stored in their own folder. It goes again if the job was called off."""
        for key, content in by_key.items():
            files.put(key, content)
        try:
            with self.write() as connection:
                yield connection
        except lifecycle.LeaseLostError:
            with self._database.read() as connection:
                state = connection.scalar(sa.select(jobs.c.state).where(jobs.c.id == self.id))
            # If another worker has taken the job over, the files are now its own.
            if state in (None, "cancelled"):
                files.delete_folder(folder)
            raise

    def progress(self, fraction: float, message: str) -> None:
        """Call it often: it is cheap, and it is where a cancelled task stops. Not inside `write`."""
        reported_at, last_message = self._reported
        if message != last_message or time.monotonic() - reported_at > _SECONDS_BETWEEN_REPORTS:
            with self.write() as connection:
                lifecycle.update(connection, self._lease, progress=fraction, message=message)
            self._reported = (time.monotonic(), message)

    def spawn(
        self, connection: sa.Connection, task: str, payload: Json, share: float = 0, market: str | None = None
    ) -> None:
        """Add a child, which this job does not end before. Its success adds `share` to this job's progress."""
        rank = self._lease.rank + self._children
        market = market or self._lease.market
        self._queue.insert(connection, task, market, payload, parent_id=self.id, rank=rank, share=share)
        self._children += 1

    def child_results(self) -> list[Json]:
        with self._database.read() as connection:
            return list(connection.scalars(sa.select(jobs.c.result).where(jobs.c.parent_id == self.id)))
