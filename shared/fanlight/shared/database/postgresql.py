"""What is particular to PostgreSQL. Its driver is imported on use, so one machine never loads it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import sqlalchemy as sa

from fanlight.shared.errors import DiskFullError, FanlightError, InvalidInputError, OutageError, SetupError

BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# One lock has writers take turns, as in SQLite. So keys are committed in their order, which the search index's log
# of changes needs, and what a transaction has read stays true until it ends.
BEGIN_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(0, 0)"
# Other processes wait for that lock unseen, and a longer transaction would be no faster.
LONGEST_TURN_SECONDS = SECONDS_BETWEEN_TURNS = 0.0

_SESSION = {
    "lock_timeout": "60s",
    # Compiling a plan takes longer than any of these queries.
    "jit": "off",
    # The locks of a machine that has vanished are let go within half a minute.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}
_CONNECTION = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "tcp_user_timeout": 30_000,
    "application_name": "fanlight",
    # A prepared plan cannot see the size of the market that it is run for.
    "prepare_threshold": None,
}
_DISK_FULL, _LOCK_TIMEOUT = "53100", "55P03"


def create_engine(location: str, **options: Any) -> sa.Engine:
    url = sa.make_url(location).set(drivername="postgresql+psycopg")
    engine = sa.create_engine(url, connect_args=_CONNECTION, pool_size=10, pool_pre_ping=True, **options)
    sa.event.listen(engine, "connect", _configure)
    return engine


def explain(error: BaseException) -> FanlightError | None:
    import psycopg

    if isinstance(error, psycopg.DataError):
        return InvalidInputError(f"The database cannot hold a value: {str(error).splitlines()[0]}.")
    if not isinstance(error, psycopg.OperationalError):
        return None
    if error.sqlstate == _DISK_FULL:
        return DiskFullError("The database's disk is full. Free some space.")
    if error.sqlstate == _LOCK_TIMEOUT:
        return OutageError("The database is busy with another process's change.")
    # No state, or that of a lost connection, a lack of resources or a shutdown.
    if error.sqlstate is None or error.sqlstate.startswith(("08", "53", "57")):
        return OutageError("The database cannot be reached.")
    return None


@contextmanager
def lock(engine: sa.Engine, name: str, seconds: float) -> Iterator[bool]:
    with engine.begin() as connection:
        connection.exec_driver_sql(f"BEGIN; SET LOCAL lock_timeout = {max(1, round(seconds * 1000))}")
        try:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtextextended(name, 0))))
            held = True
        except sa.exc.OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != _LOCK_TIMEOUT:
                raise
            held = False
        yield held


def insert_rows(
    connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    quote = connection.dialect.identifier_preparer.quote
    driver: Any = connection.connection.driver_connection
    with driver.cursor().copy(f"COPY {quote(table.name)} ({', '.join(map(quote, columns))}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def bulk(connection: sa.Connection) -> AbstractContextManager[None]:
    return nullcontext()


def _configure(connection: Any, _record: Any) -> None:
    connection.execute("; ".join(f"SET {name} = '{value}'" for name, value in _SESSION.items()))
    # Training reads sales in the order of their ids, so another order would give another model than SQLite does.
    if connection.execute("SELECT 'B' < 'a' AND lower('Ä') = 'ä'").fetchone() != (True,):
        raise SetupError(
            "The database must sort text by code point. Create it with "
            "CREATE DATABASE fanlight TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C.UTF-8'."
        )
