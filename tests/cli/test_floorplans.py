import ezdxf

from fanlight.cli.sample import MARKET
from fanlight.cli.sample.flats import generate_flats, write_flats

BOX = "POLYGON ((0 0, 11 0, 11 7, 0 7, 0 0))"


def test_outlines_are_measured_from_text_a_file_or_a_drawing_and_a_bad_one_fails_alone(fanlight, answer, tmp_path):
    (tmp_path / "flat.json").write_text("[[0, 0], [11, 0], [11, 7], [0, 7]]")
    drawing = ezdxf.new(units=4)
    drawing.modelspace().add_lwpolyline([(0, 0), (11_000, 0), (11_000, 7_000), (0, 7_000)], close=True)
    drawing.saveas(tmp_path / "flat.DXF")
    sources = BOX, tmp_path / "flat.json", tmp_path / "flat.DXF"
    items = answer("floorplans", "features", *sources, "--outer-walls", "0", "--north", "0")["items"]
    assert [(item["features"]["area"], item["features"]["facade_south"]) for item in items] == [(77, 11)] * 3

    result = fanlight("floorplans", "features", "POLYGON ((0 0, 9 9, 9 0, 0 9))", BOX, code=1)
    assert "Outline 1: The outline crosses itself" in result.stderr
    assert "77.000" in result.stdout
    assert "No such file" in fanlight("floorplans", "features", tmp_path / "absent.wkt", code=1).stderr


def test_a_model_is_trained_used_reported_and_deleted(fanlight, answer, client, name, tmp_path):
    client.put_market(name, MARKET)
    plans = write_flats(tmp_path / "plans.jsonl", generate_flats(80))
    printed = fanlight("floorplans", "train", plans, "--market", name, "--synthetic").stdout
    assert "80 plans in 20 groups" in printed
    assert "synthetic plans" in printed

    predict = ("floorplans", "predict", "--market", name)
    items = answer(*predict, plans)["items"]
    assert [item["id"] for item in items] == [item["similar"][0]["id"] for item in items]
    noise = [
        answer(*predict, BOX, "--floor", "2", "--view", "railway=no", "--view", f"highway={seen}")["items"][0][
            "attributes"
        ]
        for seen in ("no", "yes")
    ]
    assert noise[0]["largest_room_noise"]["value"] + 5 < noise[1]["largest_room_noise"]["value"]
    assert "no better than a constant" in fanlight(*predict, BOX).stdout

    (model,) = answer("floorplans", "models", "--market", name)["items"]
    fanlight("floorplans", "report", model["id"], "--page", tmp_path / "report.html")
    assert "Confusion matrix" in (tmp_path / "report.html").read_text()
    assert "Version 1 is active" in fanlight("floorplans", "activate", model["id"]).stdout
    assert answer("floorplans", "activate", model["id"]) == model
    assert answer("floorplans", "delete", model["id"]) == {"deleted": model["id"]}
    assert "floorplans train" in fanlight(*predict, BOX, code=1).stderr
