"""The console names the rooms itself, since each needs a key. It must keep in step with the server."""

import re
from pathlib import Path

import pytest

from fanlight.rooms.prompts import prompts

SOURCE = Path(__file__).parents[2] / "console/src/app/rooms.ts"


def keys(table):
    entries = re.search(rf"const {table}\b.*?{{(.*?)}}", SOURCE.read_text(encoding="utf-8"), re.DOTALL)[1]
    return dict(re.findall(r'(\w+): "(\w)"', entries))


@pytest.mark.parametrize(("table", "known"), [("ROOM_KEYS", prompts().rooms), ("SCENE_KEYS", prompts().scenes)])
def test_the_console_offers_the_servers_labels(table, known):
    assert set(keys(table)) == set(known)


def test_no_key_has_two_meanings():
    skip_and_undo = ["s", "u"]
    taken = [*keys("ROOM_KEYS").values(), *keys("SCENE_KEYS").values(), *skip_and_undo]
    assert len(set(taken)) == len(taken)
