"""Transactions with the same guarantees on both kinds of database, across all processes."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Protocol, TypeVar

import orjson
import sqlalchemy as sa

from fanlight.shared.database import postgresql, sqlite
from fanlight.shared.errors import FanlightError

T = TypeVar("T")


class _Backend(Protocol):
    """Met by the modules `sqlite` and `postgresql`."""

    BEGIN_READ: str
    BEGIN_WRITE: str
    LONGEST_TURN_SECONDS: float
    SECONDS_BETWEEN_TURNS: float

    def create_engine(self, location: str, **options: Any) -> sa.Engine: ...

    def explain(self, error: BaseException) -> FanlightError | None:
        """What the caller should be told of a driver's error, unless it is a bug."""

    def lock(self, engine: sa.Engine, name: str, seconds: float) -> AbstractContextManager[bool]: ...

    def insert_rows(
        self, connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
    ) -> None: ...

    def bulk(self, connection: sa.Connection) -> AbstractContextManager[None]:
        """Around a transaction that writes many rows."""


_BACKENDS: dict[str, _Backend] = {"sqlite": sqlite, "postgresql": postgresql}


class Database:
    """It can be passed to a child process, which opens connections of its own."""

    def __init__(self, location: Path | str) -> None:
        """`location` is the path of a SQLite file, or a `postgresql://` URL."""
        self._location = location
        self._backend = _BACKENDS["sqlite" if isinstance(location, Path) else "postgresql"]
        self._engine = self._backend.create_engine(
            str(location),
            # Drivers begin no transaction: `read` and `write` say which kind they want.
            isolation_level="AUTOCOMMIT",
            # A thread may hold one connection while it asks for another, so a bounded pool could deadlock.
            max_overflow=-1,
            hide_parameters=True,
            execution_options={"preserve_rowcount": True},
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
        )
        # SQLite makes a blocked writer poll with growing sleeps, and PostgreSQL has it hold a connection.
        self._writer = threading.Lock()
        # Held by the writer that is next, so one that has just had its turn cannot go ahead of it.
        self._next_writer = threading.Lock()
        self._next_long_turn = 0.0
        self._on_commit: set[Callable[[], None]] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return Database, (self._location,)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One consistent snapshot. It blocks nobody."""
        with self._explaining(), self._engine.connect() as connection:
            connection.exec_driver_sql(self._backend.BEGIN_READ)
            yield connection

    @contextmanager
    def write(self, *, bulk: bool = False) -> Iterator[sa.Connection]:
        """One transaction, durable once the block ends. Writers take turns, so keep it short and never nest it.

        `bulk` spends memory on writing many rows fast.
        """
        if bulk:
            time.sleep(max(0, self._next_long_turn - time.monotonic()))
        with (
            self._explaining(),
            self._turn(),
            self._engine.connect() as connection,
            self._backend.bulk(connection) if bulk else nullcontext(),
            connection.begin(),
        ):
            on_commit = self._on_commit = set()
            connection.exec_driver_sql(self._backend.BEGIN_WRITE)
            yield connection
        for callback in on_commit:
            callback()

    def while_turn_lasts(self, first: T, rest: Iterator[T]) -> Iterator[T]:
        """Inside `write`: pieces of work, until another writer waits or the transaction has gone on long enough."""
        end = time.monotonic() + self._backend.LONGEST_TURN_SECONDS
        yield first
        while time.monotonic() < end and not self._next_writer.locked() and (piece := next(rest, None)) is not None:
            yield piece
        if time.monotonic() >= end:
            self._next_long_turn = time.monotonic() + self._backend.SECONDS_BETWEEN_TURNS

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Inside `write`: call this once the transaction has committed."""
        self._on_commit.add(callback)

    @contextmanager
    def lock(self, name: str, seconds: float) -> Iterator[bool]:
        """Take turns at work outside the database. Yields whether the turn came in time. It ends with its process."""
        with self._explaining(), self._backend.lock(self._engine, name, seconds) as held:
            yield held

    def check(self) -> None:
        with self.read() as connection:
            connection.execute(sa.text("SELECT version_num FROM alembic_version")).all()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._next_writer:
            self._writer.acquire()
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = error.orig if isinstance(error, sa.exc.DBAPIError) and error.orig else error
            if explained := self._backend.explain(cause):
                raise explained from error
            raise


def insert_rows(
    connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Through the driver, because SQLAlchemy's handling of each value would take longer than the insert.

    `columns` are in the table's order. Dates and JSON are given as text.
    """
    _BACKENDS[connection.dialect.name].insert_rows(connection, table, columns, rows)
