import datetime as dt
import hashlib
import json
import socket
import sys
from contextlib import suppress

import pytest
import sqlalchemy as sa
import trustme
from typer.testing import CliRunner

from fanlight.cli.main import app
from fanlight.runtime.compose import open_platform
from fanlight.runtime.discovery import LocalServer, announce
from fanlight.shared.catalogue.tables import listings, markets, photo_files, photos
from fanlight.shared.database import now
from fanlight.shared.files import photo_key
from fanlight.shared.settings import Settings
from tests.programs import as_environment


@pytest.fixture
def doctor(tmp_path):
    """What is not well, by part. The cache is empty, so that no model is loaded."""

    def examine(*options, **settings):
        environment = as_environment({"data_dir": tmp_path, "cache_dir": tmp_path / "cache"} | settings)
        result = CliRunner().invoke(app, ["doctor", "--json", *options], env=environment, catch_exceptions=False)
        findings = json.loads(result.stdout)["items"]
        assert result.exit_code == any(finding["state"] == "fault" for finding in findings)
        unwell = {one["part"]: f"{one['state']}: {one['message']}" for one in findings if one["state"] != "ok"}
        assert "is not yet in" in unwell.pop("image model")
        return unwell

    return examine


def test_a_working_server_is_found_and_examined(server):
    environment = {"XDG_STATE_HOME": server.environment["XDG_STATE_HOME"], "FANLIGHT_DATA_DIR": None}
    printed = CliRunner().invoke(app, ["doctor"], env=environment, catch_exceptions=False).stdout
    assert f"{server.url} is ready" in printed
    assert "runs as int8 on CPUExecutionProvider" in printed


def test_it_makes_nothing_in_a_new_folder_and_names_a_misspelt_variable(doctor, tmp_path):
    assert doctor(data_dir=tmp_path / "new") == {}
    assert not (tmp_path / "new").exists()
    assert doctor(datadir="x")["settings"].endswith("Did you mean FANLIGHT_DATA_DIR?")


def test_a_lost_photo_is_named_a_damaged_one_on_a_deep_look_and_so_is_work_that_waits(doctor, store_settings):
    digest = hashlib.sha256(b"photo").hexdigest()
    with open_platform(Settings(**store_settings)) as platform:
        with platform.database.write() as connection:
            connection.execute(sa.insert(markets).values(("town", "1", "USD", "m2", "sale", True)))
            connection.execute(sa.insert(listings).values(pk=1, market="town", id="a", attributes={}))
            connection.execute(sa.insert(photo_files).values(digest=digest, width=1, height=1))
            connection.execute(sa.insert(photos).values(id="p", listing_pk=1, digest=digest, name="hall.jpg"))
        named = "fault: town: the photo 'hall.jpg' of listing 'a' is missing or damaged"
        assert doctor(**store_settings)["files"].startswith(named)
        platform.files.put(photo_key(digest), b"phot")
        assert doctor(**store_settings) == {}
        assert doctor("--deep", **store_settings)["files"].startswith(named)
        platform.files.put(photo_key(digest), b"photo")
        assert doctor("--deep", **store_settings) == {}

        with platform.database.write() as connection:
            platform.jobs.add_upkeep(connection, "search.sync", "town", delay=-3600)
        assert "search.sync have waited" in doctor(**store_settings)["jobs"]


def test_a_database_that_cannot_be_used_is_named_with_the_cause(doctor, tmp_path):
    with open_platform(Settings(data_dir=tmp_path)) as platform, platform.database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    assert "later version" in doctor()["database"]
    (tmp_path / "fanlight.db").write_text("not a database, but long enough to have a header")
    assert doctor()["database"] == "fault: file is not a database"
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        finding = doctor(database_url=f"postgresql://user:hush@127.0.0.1:{held.getsockname()[1]}/db")["database"]
    assert ("cannot be reached" in finding, "refused" in finding, "hush" in finding) == (True, True, False)


def test_a_server_of_the_stack_that_does_not_answer_is_named(doctor, tmp_path):
    with open_platform(Settings(data_dir=tmp_path)), socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        found = doctor(redis_url=f"redis://:hush@{address}", qdrant_url=f"http://{address}")
    assert sorted(found) == ["qdrant", "redis"]
    assert all("cannot be reached" in finding and "hush" not in finding for finding in found.values())


@pytest.mark.parametrize(
    ("name", "days", "finding"),
    [
        ("homes.test", 90, ""),
        ("homes.test", 5, "warning: The certificate expires in 4 days"),
        ("homes.test", -1, "fault: Clients will refuse the certificate: certificate has expired"),
        ("other.test", 90, "fault: Clients will refuse the certificate: Hostname mismatch"),
    ],
)
def test_a_certificate_is_judged_as_a_client_would(doctor, tmp_path, name, days, finding):
    issued = trustme.CA().issue_cert(name, not_after=now() + dt.timedelta(days=days))
    issued.private_key_and_cert_chain_pem.write_to_path(tmp_path / "both.pem")
    found = doctor(tls_cert=tmp_path / "both.pem", public_url="https://homes.test").get("network", "")
    assert found.startswith(finding)
    assert bool(found) == bool(finding)


def test_a_server_that_an_option_exposed_is_warned_of_and_leaves_no_note(doctor, server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    note = LocalServer(url=server.url, key="-", data_dir=tmp_path, services=[], address="0.0.0.0", keys_in_clear=True)
    with suppress(SystemExit), announce(note):
        found = doctor()
        sys.exit()  # as a server that is told to stop does
    assert "On 0.0.0.0, keys cross the network unencrypted" in found["server"]
    assert not list(tmp_path.glob("state/*/servers/*"))


def test_an_exposed_server_needs_tls_and_a_strong_key(doctor):
    assert "unencrypted" in doctor(host="0.0.0.0")["network"]
    assert "could be guessed" in doctor(public_url="https://homes.test", api_key="secret")["network"]
    assert doctor(api_key="secret") == {}
