import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import takewhile
from random import Random

import pytest

from fanlight.cli.client import Client
from fanlight.cli.sample.rooms import ROOMS, draw_room


@pytest.fixture(autouse=True)
def no_other_server_is_found(only_the_test_server_is_found, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@contextmanager
def demo(folder):
    """Gives what the demo prints before it waits, and then stops it as Ctrl-C does."""
    command = [sys.executable, "-m", "fanlight.cli", "demo", "--data-dir", folder / "demo", "--port", "0"]
    environment = os.environ | {"FANLIGHT_DATA_DIR": str(folder / "real")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        try:
            printed = "".join(takewhile(lambda line: "Press Ctrl-C" not in line, run.stdout))
            assert "docs sandbox" in printed, printed
            yield printed
        finally:
            run.send_signal(signal.SIGINT)
        assert (run.stdout.read(), run.wait()) == ("", 0)


def value_with_finish(answer, folder, quality):
    for room in ROOMS:
        draw_room(room, quality, Random(room)).save(folder / f"{room}.jpg")
    photos = [f"--photo={folder / room}.jpg" for room in ROOMS]
    return answer("value", "sample", "--fact", "living_area=100", *photos)["items"][0]["value"]


def stored():
    with Client.find() as client:
        return client.listings("sample").total, client.models("sample"), client.jobs().total


def test_the_demo_values_a_home_its_suggestions_work_and_a_second_run_adds_nothing(fanlight, answer, tmp_path):
    with demo(tmp_path) as printed:
        assert "Imported 3,015 rows and 500 photos" in printed
        assert "(synthetic data)" in printed
        assert "Comparables" in printed
        assert "request_id" not in printed
        suggestions = [shlex.split(line)[1:] for line in printed.splitlines() if line.startswith("  fanlight ")]
        assert [len(fanlight(*command).stdout.splitlines()) > 5 for command in suggestions] == [True] * 5
        assert "already being served" in fanlight("demo", "--data-dir", tmp_path / "demo", code=1).stderr
        assert value_with_finish(answer, tmp_path, 0.05) < value_with_finish(answer, tmp_path, 0.95)
        with Client.find() as client:
            (study,) = client.studies()
            assert client.scores(study.id).reliability > 0.5
            assert client.request("GET", "/v1/markets/sample/rooms/clusters").json()["items"]
            copies = client.request("GET", "/v1/markets/sample/duplicates/listings/S0001").json()["items"]
            assert "S0001-relisted" in {copy["listing_id"] for photo in copies for copy in photo["items"]}
        first = stored()

    with demo(tmp_path) as printed:
        assert "Comparables" in printed
        assert stored() == first
    assert not (tmp_path / "real").exists()


def test_the_demo_keeps_out_of_a_folder_that_holds_other_data(fanlight, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real" / "fanlight.db").touch()

    assert "holds other data" in fanlight("demo", "--data-dir", tmp_path / "real", code=1).stderr
    assert [path.name for path in (tmp_path / "real").iterdir()] == ["fanlight.db"]
