import hashlib
import json
import tarfile
import threading
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command
from typer.testing import CliRunner

from benchmarks.harness import serve
from fanlight.cli.main import app
from fanlight.runtime.backup import tables, taking
from fanlight.runtime.backup.archive import read_manifest
from fanlight.runtime.backup.restoring import restore_backup
from fanlight.runtime.backup.taking import take_backup
from fanlight.runtime.compose import open_database, open_platform
from fanlight.runtime.migrations import alembic_config, revision_of
from fanlight.shared.catalogue.tables import listings, markets, photos
from fanlight.shared.errors import SetupError
from fanlight.shared.files import photo_key
from fanlight.shared.settings import Settings
from tests.furnished.release import RELEASES
from tests.pictures import as_files, picture
from tests.programs import as_environment

TOWN = "/v1/markets/town"
MARKET = {"currency": "USD", "area_unit": "m2"}


def add_home(http, name, seed):
    http.put(f"{TOWN}/listings/{name}", json={"price": 100, "date": "2020-01-02"}).raise_for_status()
    http.post(f"{TOWN}/listings/{name}/photos", files=as_files(picture(seed))).raise_for_status()


def content(settings):
    """Every row of every table, and every file."""
    with open_platform(settings) as platform, platform.database.read() as connection:
        rows = {
            table.name: sorted(map(repr, connection.execute(table.select()))) for table in tables.reflect(connection)
        }
        return rows, {file.key: platform.files.get(file.key) for file in platform.files.walk()}


def pictured(settings):
    """Each listing that has a photo, once that photo's file has been found whole."""
    with open_platform(settings) as platform, platform.database.read() as connection:
        found = connection.execute(sa.select(listings.c.id, photos.c.digest).join(photos)).all()
        assert all(hashlib.sha256(platform.files.get(photo_key(digest))).hexdigest() == digest for _, digest in found)
    return {name for name, _ in found}


@pytest.fixture(scope="module")
def served():
    with serve(only=["listings"]) as server:
        yield server


@pytest.fixture
def town(served):
    """Its photos' jobs stay open, since nothing embeds here."""
    served.http.put(TOWN, json=MARKET).raise_for_status()
    for number in range(3):
        add_home(served.http, f"home-{number}", number)
    yield Settings(data_dir=served.data_dir)
    served.http.delete(TOWN)


def test_a_store_goes_to_postgresql_and_s3_and_back_unchanged(served, town, tmp_path, postgresql, s3):
    odd = {"living_area": 0.1 + 70.2, "address": 'Åby\t\\N "1"\n', "attributes": {"ü": 1.5}}
    served.http.put(f"{TOWN}/listings/odd", json=odd).raise_for_status()
    served.http.put(f"{TOWN}/listings/last", json={})
    with open_platform(town) as platform, platform.database.read() as connection:
        last_pk = connection.scalar(sa.select(sa.func.max(listings.c.pk)))
    served.http.delete(f"{TOWN}/listings/last").raise_for_status()

    url = postgresql.new_database()
    stack = Settings(data_dir=tmp_path / "stack", database_url=url, **s3.new_bucket())
    with closing(open_database(stack)) as database, database.write() as connection:
        connection.exec_driver_sql(f"ALTER DATABASE {url.rpartition('/')[2]} SET timezone = 'Asia/Tokyo'")
    direct, back = Settings(data_dir=tmp_path / "direct"), Settings(data_dir=tmp_path / "back")
    take_backup(town, tmp_path / "first")
    restore_backup(direct, tmp_path / "first")
    restore_backup(stack, tmp_path / "first")
    take_backup(stack, tmp_path / "second")
    restore_backup(back, tmp_path / "second")

    rows, files = content(direct)
    assert (len(rows["listings"]), len(files)) == (4, 3)
    assert content(back) == (rows, files)
    for settings in (direct, stack, back):
        with open_platform(settings) as platform, platform.database.write() as connection:
            added = sa.insert(listings).values(market="town", id="new", attributes={}).returning(listings.c.pk)
            assert connection.scalar(added) == last_pk + 1


def test_text_that_postgresql_cannot_hold_does_not_stop_a_move(town, tmp_path, postgresql):
    with open_platform(town) as platform, platform.database.write() as connection:
        connection.execute(sa.update(listings).values(address="a\0b"))
    take_backup(town, tmp_path / "backup")
    stack = Settings(data_dir=tmp_path / "stack", database_url=postgresql.new_database())
    restore_backup(stack, tmp_path / "backup")
    with open_platform(stack) as platform, platform.database.read() as connection:
        assert set(connection.scalars(sa.select(listings.c.address))) == {"a\ufffdb"}


def test_a_backup_under_writes_and_deletions_is_of_one_moment(store_settings, tmp_path_factory):
    stop, folder = threading.Event(), tmp_path_factory.mktemp("backups")
    with serve(store_settings["data_dir"], ["listings"], as_environment(store_settings)) as server:
        server.http.put(TOWN, json=MARKET)

        def churn():
            """At any moment, two or three homes with numbers in a row have a photo."""
            number = 2
            while not stop.is_set():
                add_home(server.http, number, number)
                server.http.delete(f"{TOWN}/listings/{number - 2}").raise_for_status()
                number += 1

        add_home(server.http, 0, 0)
        add_home(server.http, 1, 1)
        (writer := threading.Thread(target=churn)).start()
        try:
            for attempt in range(3):
                assert take_backup(Settings(**store_settings), folder / f"backup-{attempt}").lost_photos == []
        finally:
            stop.set()
            writer.join()
    for attempt in range(3):
        restore_backup(restored := Settings(data_dir=folder / f"restored-{attempt}"), folder / f"backup-{attempt}")
        numbers = sorted(map(int, pictured(restored)))
        assert [number - numbers[0] for number in numbers] in ([0, 1], [0, 1, 2])


def test_a_photo_that_comes_and_goes_before_it_is_copied_leads_to_a_new_snapshot(served, town, tmp_path, monkeypatch):
    steps = iter([lambda: add_home(served.http, "brief", 9), lambda: served.http.delete(f"{TOWN}/listings/brief")])
    copy_others = taking._Backup._copy_others

    def interrupted(backup, files):
        """It is called before the first snapshot, and then just after each."""
        next(steps, list)()
        return copy_others(backup, files)

    monkeypatch.setattr(taking._Backup, "_copy_others", interrupted)
    assert take_backup(town, tmp_path / "backup").lost_photos == []
    restore_backup(restored := Settings(data_dir=tmp_path / "restored"), tmp_path / "backup")
    assert pictured(restored) == {"home-0", "home-1", "home-2"}


def test_an_update_copies_only_what_is_new_and_drops_what_was_deleted(served, town, tmp_path):
    def stamps():
        return {path.read_bytes(): path.stat().st_ino for path in tmp_path.glob("content/*/*")}

    take_backup(town, tmp_path)
    before = stamps()
    served.http.delete(f"{TOWN}/listings/home-0")
    add_home(served.http, "home-3", 3)
    (cut_short := tmp_path / ".dump-killed").mkdir()
    take_backup(town, tmp_path)
    assert not cut_short.exists()
    after = stamps()
    assert (picture(0) in after, picture(3) in after, len(after)) == (False, True, 4)
    assert after[picture(1)] == before[picture(1)]


def test_an_empty_store_replaces_no_backup_that_holds_data(town, store_settings, tmp_path_factory):
    folder, empty = tmp_path_factory.mktemp("backups"), Settings(**store_settings)
    with open_platform(empty):
        pass
    for settings in (empty, empty, town):
        take_backup(settings, folder)
    with pytest.raises(SetupError, match="The store is empty"):
        take_backup(empty, folder)
    restore_backup(empty, folder)
    assert len(pictured(empty)) == 3


def test_the_wrong_file_store_is_refused_though_the_earlier_backup_holds_every_photo(town, tmp_path):
    manifest = take_backup(town, tmp_path / "backup")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/fanlight.db").symlink_to(town.data_dir / "fanlight.db")
    with pytest.raises(SetupError, match="lacks every photo"):
        take_backup(Settings(data_dir=tmp_path / "elsewhere"), tmp_path / "backup")
    assert read_manifest(tmp_path / "backup") == manifest


@pytest.mark.parametrize(("folder", "model"), [("models", "valuation model"), ("floorplans", "floor-plan model")])
def test_a_file_store_without_a_model_replaces_no_backup(tmp_path, folder, model):
    with tarfile.open(min(RELEASES.glob("*.tar.xz"))) as release:
        release.extractall(tmp_path / "data", filter="data")
    settings = Settings(data_dir=tmp_path / "data")
    manifest = take_backup(settings, tmp_path / "backup")
    next(settings.data_dir.rglob(f"{folder}/*/model.safetensors")).unlink()
    with pytest.raises(SetupError, match=f"lacks the file of the {model}"):
        take_backup(settings, tmp_path / "backup")
    assert read_manifest(tmp_path / "backup") == manifest


def test_a_database_of_an_earlier_version_is_backed_up_as_it_is(store_settings, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("backups"), Settings(**store_settings)
    with closing(open_database(settings)) as database:
        with database.write() as connection:
            command.upgrade(alembic_config(connection), "0001")
            connection.execute(sa.insert(markets).values(id="old", uid="1", kind="sale", synthetic=True, **MARKET))
        take_backup(settings, folder / "backup")
        with database.read() as connection:
            assert revision_of(connection) == "0001"
    restore_backup(restored := Settings(data_dir=folder / "restored"), folder / "backup")
    assert len(content(restored)[0]["markets"]) == 1


def test_nothing_is_overwritten_and_a_damaged_backup_restores_no_row(town, tmp_path):
    backup, new = tmp_path / "backup", Settings(data_dir=tmp_path / "new")
    manifest = take_backup(town, backup)
    for refused, cause in [
        (lambda: take_backup(town, tmp_path), "holds other files, such as backup"),
        (lambda: take_backup(town, town.data_dir / "backup"), "inside the data folder"),
        (lambda: take_backup(new, backup), "holds no data"),
        (lambda: restore_backup(town, backup), "already holds data"),
        (lambda: restore_backup(new, tmp_path), "not a finished backup"),
    ]:
        with pytest.raises(SetupError, match=cause):
            refused()

    photo = next(backup.glob(f"content/*/{hashlib.sha256(picture(1)).hexdigest()}"))
    photo.write_bytes(picture(2))
    with pytest.raises(SetupError, match="damaged"):
        restore_backup(new, backup)
    assert pictured(new) == set()
    photo.write_bytes(picture(1))
    restore_backup(new, backup)
    assert len(pictured(new)) == 3

    (backup / "backup.json").write_text(manifest.model_copy(update={"files": {"../out": photo.name}}).model_dump_json())
    with pytest.raises(SetupError, match="is damaged"):
        restore_backup(Settings(data_dir=tmp_path / "another"), backup)


def test_a_restore_is_refused_while_a_server_runs_on_the_store(town, store_settings, tmp_path_factory, monkeypatch):
    take_backup(town, backup := tmp_path_factory.mktemp("backup"))
    with serve(store_settings["data_dir"], ["listings"], as_environment(store_settings)) as server:
        monkeypatch.setenv("XDG_STATE_HOME", server.environment["XDG_STATE_HOME"])
        with pytest.raises(SetupError, match="Stop its servers"):
            restore_backup(Settings(**store_settings), backup)
    restore_backup(Settings(**store_settings), backup)
    assert len(pictured(Settings(**store_settings))) == 3


def test_the_command_finds_the_served_folder_and_saves_all_else_when_a_photo_is_lost(served, town, tmp_path):
    lost = hashlib.sha256(picture(1)).hexdigest()
    (town.data_dir / "files" / photo_key(lost)).unlink()
    environment = {"XDG_STATE_HOME": served.environment["XDG_STATE_HOME"], "FANLIGHT_DATA_DIR": None}
    taken = CliRunner().invoke(app, ["backup", str(tmp_path / "backup"), "--json"], env=environment)
    assert (taken.exit_code, json.loads(taken.stdout)["lost_photos"]) == (1, [lost])

    restored = CliRunner().invoke(app, ["restore", str(tmp_path / "backup"), "--data-dir", str(tmp_path / "new")])
    assert restored.exit_code == 0
    assert len(content(Settings(data_dir=tmp_path / "new"))[1]) == 2
