import shlex
from random import Random

import pytest

from fanlight.cli.client import Client
from fanlight.cli.sample.rooms import ROOMS, draw_room
from tests.demo import demo


@pytest.fixture(autouse=True)
def no_other_server_is_found(only_the_test_server_is_found, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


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
