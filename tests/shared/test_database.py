"""What `Database` promises, on both kinds and across processes."""

import itertools
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from fanlight.shared.database import Database, RowKey, Timestamp, insert, insert_rows, now, sqlite
from fanlight.shared.errors import DiskFullError, InvalidInputError, OutageError, SetupError

notes = sa.Table(
    "notes",
    sa.MetaData(),
    sa.Column("pk", RowKey, primary_key=True),
    sa.Column("text", sa.String, unique=True),
    sa.Column("at", Timestamp),
    sa.Column("facts", sa.JSON),
)
COUNT = sa.select(sa.func.count()).select_from(notes)


@pytest.fixture
def location(store_settings, tmp_path):
    return store_settings.get("database_url", tmp_path / "a.db")


@pytest.fixture
def database(location):
    with closing(Database(location)) as opened:
        with opened.write() as connection:
            notes.create(connection)
        yield opened


@pytest.fixture
def other(location):
    """It shares nothing with the first, as if it were another process's."""
    with closing(Database(location)) as opened:
        yield opened


def add(database, **values):
    with database.write() as connection:
        return connection.execute(insert(notes).values(values).on_conflict_do_nothing()).rowcount


def test_writers_take_turns(database, other):
    def number_a_note(writer):
        with writer.write() as connection:
            connection.execute(sa.insert(notes).values(text=str(connection.scalar(COUNT))))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(number_a_note, [database, other] * 50))
    with database.read() as connection:
        assert connection.scalars(sa.select(notes.c.text).order_by(notes.c.pk)).all() == list(map(str, range(100)))


def test_a_read_is_one_snapshot_and_blocks_no_writer(database, other):
    with database.read() as connection:
        assert connection.scalar(COUNT) == 0
        add(other, text="meanwhile")
        assert connection.scalar(COUNT) == 0
    with database.read() as connection:
        assert connection.scalar(COUNT) == 1


def test_a_write_that_raises_leaves_nothing(database):
    def add_then_fail():
        with database.write() as connection:
            insert_rows(connection, notes, ["text"], [("lost",)])
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        add_then_fail()
    assert (add(database, text="lost"), add(database, text="lost")) == (1, 0)


def test_values_come_back_and_sort_alike(database):
    texts, moment = ["b", "Ä", "a\t\\N", "B", "_"], now()
    with database.write() as connection:
        insert_rows(connection, notes, ["text", "facts"], [(text, '{"a": 1.0}') for text in texts])
    add(database, pk=2**40, text="ö", at=moment)
    with database.read() as connection:
        rows = connection.execute(sa.select(notes).order_by(notes.c.text)).all()
        assert connection.scalar(sa.select(notes.c.text).where(sa.func.lower(notes.c.text) == "ä")) == "Ä"
    assert [row.text for row in rows] == sorted([*texts, "ö"])
    assert (rows[0].facts, rows[-1].pk, rows[-1].at.isoformat()) == ({"a": 1.0}, 2**40, moment.isoformat())


def test_a_named_lock_has_one_holder_and_keeps_no_writer_waiting(database, other):
    def takes(name):
        with other.lock(name, 0.05) as held:
            return held

    with database.lock("first", 1) as held, ThreadPoolExecutor(1) as pool:
        assert (held, *pool.map(takes, ["first", "second"]), add(other, text="a")) == (True, False, True, 1)
    assert takes("first")


def test_a_full_sqlite_database_says_so_and_stays_whole(tmp_path):
    def fill():
        with database.write() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count = 10")
            connection.execute(sa.insert(notes).values(text="x" * 100_000))

    with closing(Database(tmp_path / "a.db")) as database:
        with database.write() as connection:
            notes.create(connection)
        with pytest.raises(DiskFullError, match="disk is full"):
            fill()
        assert add(database, text="small") == 1


def test_postgresql_says_when_it_is_away_and_is_used_again_once_back(postgresql):
    with closing(Database(postgresql.new_database())) as database:
        with database.write() as connection:
            notes.create(connection)
        with postgresql.away(postgresql.CRASH), pytest.raises(OutageError, match="database cannot be reached"):
            add(database, text="a")
        assert add(database, text="a") == 1
        with pytest.raises(InvalidInputError, match="NUL"):
            add(database, text="a\0")


def test_a_postgresql_database_that_treats_text_otherwise_is_refused(postgresql):
    url = postgresql.new_database(options="TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
    with closing(Database(url)) as database, pytest.raises(SetupError, match="code point"):
        database.check()


def test_more_rows_than_a_statement_holds_are_inserted_in_their_order(database):
    rows = [(str(number), "{}") for number in reversed(range(40_001))]
    with database.write(bulk=True) as connection:
        insert_rows(connection, notes, ["text", "facts"], rows)
    with database.read() as connection:
        assert connection.scalars(sa.select(notes.c.text).order_by(notes.c.pk)).all() == [text for text, _ in rows]


def test_a_bulk_write_leaves_sqlite_as_it_was_even_if_it_fails(tmp_path):
    def settings(connection):
        return [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("cache_size", "temp_store")]

    def fail():
        with database.write(bulk=True) as connection:
            notes.create(connection)
            assert settings(connection) != usual
            raise ZeroDivisionError

    with closing(Database(tmp_path / "a.db")) as database:
        with database.read() as connection:
            usual = settings(connection)
        with pytest.raises(ZeroDivisionError):
            fail()
        with database.read() as connection:
            assert (settings(connection), sa.inspect(connection).get_table_names()) == (usual, [])


def test_a_long_turn_ends_when_another_writer_comes_and_that_one_goes_next(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LONGEST_TURN_SECONDS", 600)
    with closing(Database(tmp_path / "a.db")) as database, ThreadPoolExecutor(1) as pool:
        with database.write() as connection:
            notes.create(connection)
            assert list(database.while_turn_lasts(0, iter([1, 2]))) == [0, 1, 2]
            pool.submit(add, database, text="waiting")
            deque(database.while_turn_lasts(0, itertools.count(1)), maxlen=0)
        add(database, text="after the long turn")
        with database.read() as connection:
            assert connection.scalar(sa.select(notes.c.text).order_by(notes.c.pk)) == "waiting"


def test_a_turn_that_is_over_leaves_the_rest_of_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LONGEST_TURN_SECONDS", 0)
    rest = iter([1, 2])
    with closing(Database(tmp_path / "a.db")) as database, database.write():
        assert (list(database.while_turn_lasts(0, rest)), list(rest)) == ([0], [1, 2])
