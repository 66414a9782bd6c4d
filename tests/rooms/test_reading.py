"""The rules that turn scores into an answer, on heads whose scores the test dictates."""

from dataclasses import replace

import numpy as np
import pytest

from fanlight.rooms.prompts import prompts
from fanlight.rooms.reading import read_photo
from fanlight.rooms.schemas import Label, StoredPhotoLabels
from fanlight.rooms.summary import summarise
from fanlight.rooms.vocabulary import make_label, scene_names
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.heads import Head


def head(name, activation, labels, scores):
    wanted = np.array([scores.get(label, 1e-6) for label in labels])
    logits = np.log(wanted if activation == "softmax" else wanted / (1 - wanted))
    return Head.from_directions(name, "space", activation, dict(zip(labels, logits[:, None], strict=True)))


def read(rooms, scenes=None, label=None, quality=0.5, flags=None):
    heads = [
        head("scene", "softmax", scene_names(), scenes or {"interior": 1}),
        replace(head("room", "softmax", prompts().rooms, rooms), thresholds=np.full(len(prompts().rooms), 0.25)),
        head("features", "sigmoid", prompts().features, {"bathtub": 0.9, "kitchen_island": 0.9}),
        head("flags", "sigmoid", prompts().flags, flags or {}),
        head("qualities", "sigmoid", ["overall"], {"overall": quality}),
    ]
    return read_photo({one.name: one for one in heads}, "photo", np.ones(1, np.float32), label)


def test_an_open_plan_photo_shows_both_rooms_without_doubt():
    photo = read({"kitchen": 0.55, "dining_room": 0.4, "hallway": 0.05})
    assert (photo.room, photo.shown, photo.uncertain) == ("kitchen", ["kitchen", "dining_room"], False)


@pytest.mark.parametrize(
    ("rooms", "scenes"),
    [
        ({"kitchen": 0.4, "laundry": 0.2, "hallway": 0.2, "office": 0.2}, None),
        ({"kitchen": 1}, {"interior": 0.6, "other": 0.4}),
        ({"garden": 1}, {"interior": 1}),
    ],
)
def test_doubt_is_a_flag_and_the_room_is_still_named(rooms, scenes):
    photo = read(rooms, scenes)
    assert (photo.uncertain, photo.room) == (True, next(iter(rooms)))


def test_a_floor_plan_shows_no_room_feature_or_flag():
    photo = read({"bathroom": 1}, {"floor_plan": 1}, flags={"rendering": 0.99})
    assert (photo.shown, photo.features, photo.flags, photo.image_of) == ([], {}, [], "FloorPlan")


def test_a_label_wins_and_brings_its_rooms_features():
    photo = read({"kitchen": 1}, label=Label(scene="interior", rooms=["bathroom"]))
    assert (photo.room, photo.rooms["kitchen"], photo.uncertain, photo.labelled) == ("bathroom", 0, False, True)
    assert ("bathtub" in photo.features, "kitchen_island" in photo.features) == (True, False)


def test_a_scene_alone_narrows_the_room():
    photo = read({"dining_room": 0.8, "garden": 0.2}, label=Label(scene="exterior", rooms=[]))
    assert (photo.room, photo.rooms["garden"]) == ("garden", pytest.approx(1, abs=1e-3))


@pytest.mark.parametrize(
    ("rooms", "scene", "expected"),
    [
        (["Living Room", "DiningRoom", "living_room"], None, ("interior", ["living_room", "dining_room"])),
        (["FrontOfStructure"], "Exterior", ("exterior", ["facade"])),
        (["FloorPlan"], None, ("floor_plan", [])),
        ([], "interior", ("interior", [])),
    ],
)
def test_labels_are_read_as_people_write_them(rooms, scene, expected):
    label = make_label(rooms, scene)
    assert (label.scene, label.rooms) == expected


@pytest.mark.parametrize(
    ("rooms", "scene", "cause"),
    [(["sauna"], None, "no room"), (["kitchen"], "exterior", "one scene"), ([], None, "needs"), ([], "x", "no scene")],
)
def test_an_impossible_label_says_why(rooms, scene, cause):
    with pytest.raises(InvalidInputError, match=cause):
        make_label(rooms, scene)


def test_a_summary_picks_a_fit_cover_and_orders_the_tour():
    labels = {
        "plan": read({"kitchen": 1}, {"floor_plan": 1}, quality=0.99),
        "poor bath": read({"bathroom": 1}, quality=0.2),
        "fine bath": read({"bathroom": 1}, quality=0.8),
        "collage": read({"facade": 1}, {"exterior": 1}, quality=0.7, flags={"collage": 0.9}),
        "open plan": read({"kitchen": 0.6, "dining_room": 0.4}, quality=0.7),
    }
    photos = [StoredPhotoLabels(**dict(photo), photo_id=name, listing_id="1") for name, photo in labels.items()]
    summary = summarise("1", photos, dict.fromkeys(labels, (1200, 800)), bedrooms=0)
    assert summary.gallery == ["open plan", "collage", "fine bath", "poor bath", "plan"]
    assert (summary.cover_photo_id, summary.missing) == ("open plan", ["living_room"])
    assert (summary.rooms["bathroom"].qualities, summary.rooms["bathroom"].features) == ({"overall": 0.5}, ["bathtub"])
    assert summary.rooms["dining_room"].photo_ids == ["open plan"]


def test_every_room_and_scene_has_a_place_in_the_tour():
    names = [*prompts().rooms, *prompts().scenes]
    labels = [read({"kitchen": 1}, label=make_label([name], None)) for name in names]
    photos = [
        StoredPhotoLabels(**dict(said), photo_id=name, listing_id="1") for name, said in zip(names, labels, strict=True)
    ]
    assert set(summarise("1", photos, dict.fromkeys(names, (800, 600)), None).rooms) == set(names)
