import json

import numpy as np

from benchmarks.voting.studies import random_rounds


def test_votes_go_in_and_scores_come_out(fanlight, tmp_path):
    study = fanlight("studies", "create", "Letters", "Which is better?").stdout.strip()
    (tmp_path / "votes.csv").write_text(
        "judge,left,right,winner\n" + "j1,a,b,left\nj2,c,b,right\n" * 5 + "j1,a,b,?\n" * 21
    )
    said = fanlight("studies", "import", study, tmp_path / "votes.csv").stdout
    assert "Imported 10 votes and 3 items" in said
    assert said.count("The winner is missing") == 20
    assert "Only the first 20 are shown" in said
    assert [line.split()[1] for line in fanlight("studies", "scores", study).stdout.splitlines()[1:4]] == list("abc")
    assert "from 5 votes" in fanlight("studies", "scores", study, "--without", "j2").stdout
    assert "left out" in fanlight("studies", "judges", study, "--without", "j2").stdout
    assert len(fanlight("studies", "export", study, "votes").stdout.splitlines()) == 11
    assert study in fanlight("studies", "list").stdout
    assert f"/vote#study={study}&key=" in fanlight("studies", "invite", study, "a/b").stdout
    fanlight("studies", "revoke", study, "a/b")
    assert "no study" in fanlight("studies", "scores", "nope", code=1).stderr


def test_a_rooms_photos_become_a_published_score(fanlight, http, new_town, tmp_path):
    market, _ = new_town()
    pool = ("--market", market.rpartition("/")[2], "--room", "kitchen", "--photos", 30)
    study = fanlight("studies", "create", "Kitchens", "Which is better?", *pool).stdout.strip()
    items = json.loads(fanlight("studies", "scores", study, "--json", "--limit", 100).stdout)["items"]
    assert len(items) == 30
    random_rounds({item["id"]: 0.0 for item in items}, 4, np.random.default_rng(0)).write_csv(tmp_path / "votes.csv")
    fanlight("studies", "import", study, tmp_path / "votes.csv")
    assert "On 30 held-out photos" in fanlight("studies", "train", study, "--publish", "cook").stdout
    assert "voted_cook" in http.get(f"{market}/rooms/photos/{items[0]['id']}").json()["qualities"]
