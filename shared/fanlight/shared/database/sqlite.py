"""What is particular to SQLite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from fanlight.shared.errors import DiskFullError, FanlightError, OutageError

BEGIN_READ = "BEGIN"
BEGIN_WRITE = "BEGIN IMMEDIATE"
# A commit writes each changed page whole, and rows in no order change most pages of an index, however few they are.
LONGEST_TURN_SECONDS = 1.0
# A writer in another process asks for the lock every tenth of a second.
SECONDS_BETWEEN_TURNS = 0.15

_USUAL_CACHE_KIB, _BULK_CACHE_KIB = 2_000, 48_000
_VALUES_PER_STATEMENT = 16_000


def create_engine(location: str, **options: Any) -> sa.Engine:
    if not Path(location).exists():
        # For its owner alone, even in a folder that others can read. SQLite gives its other files the same mode.
        Path(location).touch(mode=0o600)
    engine = sa.create_engine(sa.URL.create("sqlite", database=location), connect_args={"timeout": 60}, **options)
    sa.event.listen(engine, "connect", _configure)
    return engine


def explain(error: BaseException) -> FanlightError | None:
    match getattr(error, "sqlite_errorname", "").split("_")[1:]:
        case ["FULL"]:
            return DiskFullError("The database's disk is full. Free some space.")
        case ["IOERR", *_]:
            return OutageError("The database's disk has failed a read or a write. It may be full.")
        case ["BUSY"]:
            return OutageError("The database is busy with another process's change.")
    return None


@contextmanager
def lock(engine: sa.Engine, name: str, seconds: float) -> Iterator[bool]:
    turn = FileLock(f"{engine.url.database}-{name}.lock", timeout=seconds)
    with ExitStack() as stack:
        with suppress(Timeout):
            stack.enter_context(turn)
        yield turn.is_locked


def insert_rows(
    connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Many to a statement, since each statement opens the table's indexes anew, and waits for Python's global lock."""
    statement = sa.insert(table).compile(connection, column_keys=list(columns))
    if statement.positiontup != list(columns):
        raise ValueError(f"The columns must be these, in this order: {statement.positiontup}")
    another, done = f", ({', '.join('?' * len(columns))})", 0
    while left := len(rows) - done:
        # A power of two, because the driver keeps each different statement in memory.
        size = 1 << (min(left, _VALUES_PER_STATEMENT // len(columns)).bit_length() - 1)
        values = tuple(chain.from_iterable(rows[done : done + size]))
        connection.exec_driver_sql(str(statement) + another * (size - 1), values)
        done += size


@contextmanager
def bulk(connection: sa.Connection) -> Iterator[None]:
    """Memory holds the indexes' pages until the commit, and what would undo a statement."""
    driver: Any = connection.connection.driver_connection
    _set_memory(driver, _BULK_CACHE_KIB, "MEMORY")
    try:
        yield
    finally:
        if not connection.invalidated:
            _set_memory(driver, _USUAL_CACHE_KIB, "DEFAULT")


def _set_memory(connection: sqlite3.Connection, cache_kib: int, temp_store: str) -> None:
    connection.execute(f"PRAGMA cache_size = -{cache_kib}")
    connection.execute(f"PRAGMA temp_store = {temp_store}")


def _configure(connection: sqlite3.Connection, _record: Any) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    # SQLite's own lower() knows only ASCII.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
