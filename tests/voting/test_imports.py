"""Tables of votes, in and out."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from benchmarks.voting.studies import import_votes, new_study, random_rounds, scores, vote
from tests.waiting import eventually

CLEAN = """judge,left,right,winner,time,seconds
ann,007,b,left,2026-03-14 09:30:00,1.5
ann,007,b,left,2026-03-14 09:30:00,1.5
bo,b,c,draw,2026-03-14 21:05:10,2
bo,c,007,right,2026-03-15 10:00:00,
"""
UNTIMED = "judge,left,right,winner\n"


def logged(http, study):
    votes = http.get(f"{study}/votes").json()["items"]
    return [[entry[field] for field in ("judge", "left", "right", "winner", "time", "seconds")] for entry in votes]


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        "\ufeffVotes, March\r\n\r\n Judge ;LEFT;Right;Winner;Time;Seconds\r\n"
        "ann;007;b;Left;14.03.2026 09:30;1,5\r\nann;007;b;LEFT;14.03.2026 09:30;1,5\r\n;;;;;\r\n"
        "bo;b;c;Tie;14.03.2026 21:05:10;2\r\nbo;c;007;right ;15.03.2026 10:00;N/A\r\n",
        "rater\titem_a\titem_b\tchoice\ttimestamp\tseconds\n"
        "ann\t007\tb\t007\t3/14/2026 9:30 AM\t1.5\nann\t007\tb\t007\t2026-03-14T10:30:00+01:00\t1.5\n"
        "bo\tb\tc\tequal\t3/14/2026 9:05:10 PM\t2\nbo\tc\t007\t007\t2026-03-15T10:00:00Z\t\n",
    ],
    ids=["clean", "european", "other names"],
)
def test_a_table_reads_the_same_however_it_was_saved(server, http, table):
    study = new_study(server)
    result = import_votes(server, study, table)
    assert (result["imported"], result["items_added"], result["rejected"]) == (4, 3, [])
    assert logged(http, study) == [
        ["ann", "007", "b", "left", "2026-03-14T09:30:00Z", 1.5],
        ["ann", "007", "b", "left", "2026-03-14T09:30:00Z", 1.5],
        ["bo", "b", "c", "draw", "2026-03-14T21:05:10Z", 2],
        ["bo", "c", "007", "right", "2026-03-15T10:00:00Z", None],
    ]
    assert import_votes(server, study, CLEAN)["skipped"] == 4


def test_bad_rows_are_named_and_go_in_once_mended(server, http):
    study = new_study(server, "abc")
    table = f"{UNTIMED}j,a,b,left\nj,a,a,left\nj,a,,left\nj,a,b,maybe\nj,a,b,\nj,a,z,right\n,b,c,draw\n"
    result = import_votes(server, study, table)
    reasons = {row["row"]: row["reason"] for row in result["rejected"]}
    assert (result["imported"], list(reasons)) == (2, [3, 4, 5, 6, 7])
    for row, words in zip(reasons, ("both sides", "a right item", "'maybe'", "missing", "no item 'z'"), strict=True):
        assert words in reasons[row]
    mended = import_votes(server, study, table.replace("maybe", "draw"), add_items=True)
    assert (mended["imported"], mended["skipped"], mended["items_added"]) == (2, 2, 1)
    assert [judge["votes"] for judge in http.get(f"{study}/judges").json()["items"]] == [1, 3]

    failed = server.wait(http.post(f"{study}/imports", files={"table": ("a.csv", "left,right,best\na,b,a\n")}))
    assert "no winner" in failed["error"]["detail"]


def test_equal_rows_in_another_file_are_new_votes(server):
    study = new_study(server)
    monday, tuesday = "j,a,b,left\nj,a,b,left\nj,b,c,left\n", "j,a,b,left\nj,a,c,left\n"
    files = (monday, monday, tuesday, tuesday, tuesday + monday, monday + tuesday + "j,a,b,left\n")
    assert [import_votes(server, study, UNTIMED + rows)["imported"] for rows in files] == [3, 0, 2, 0, 0, 1]


def test_one_file_sent_twice_at_once_counts_once(server, http):
    votes = random_rounds(dict.fromkeys(map(str, range(100)), 0.0), 900, np.random.default_rng(0))
    study = new_study(server)
    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(lambda _: import_votes(server, study, votes)["imported"], range(2))) == 45_000
    assert set(scores(server, study, "votes").values()) == {900}
    assert vote(server, study, lambda *_: "draw")[0]["round"] == 901


@pytest.mark.parametrize("pairing", ["adaptive", "random"])
def test_the_votes_that_a_cancelled_import_keeps_are_audited_and_end_their_rounds(server, http, pairing):
    study = new_study(server, pairing=pairing)
    job = http.post(f"{study}/imports", files={"table": ("a.csv", UNTIMED + "j,a,b,left\n" * 1_000_000)}).json()
    eventually(lambda: http.get(study).json()["votes"])
    assert http.post(f"/v1/jobs/{job['id']}/cancel").json()["state"] == "cancelled"
    entries = http.get("/v1/audit", params={"action": "vote", "subject": study.rpartition("/")[2]}).json()["items"]
    assert 0 < sum(entry["details"]["count"] for entry in entries) == http.get(study).json()["votes"] < 1_000_000
    # With two items, each vote is a round.
    assert http.get(study).json()["votes"] + 1 == vote(server, study, lambda *_: "draw")[0]["round"]


def test_items_that_an_import_passed_over_catch_up_in_an_adaptive_study(server):
    study = new_study(server, "abcdefgh")
    import_votes(server, study, UNTIMED + "j,a,b,draw\nj,c,d,draw\nj,e,f,draw\nj,a,c,draw\n" * 20)
    assert all({"g", "h"} & {cast["left"], cast["right"]} for cast in vote(server, study, lambda *_: "draw", 5))


def test_an_export_is_safe_in_a_spreadsheet_and_rebuilds_the_study(server, http):
    ids = ["=1+1", "'=1+1", "a;=1+1", "-5", "a;b", 'say "hi"', "007", "Åsa", "NA", "2.0", "2", "-", "draw"]
    ids += ["7,819", "7.12E+09", '="x"', "a\N{NO-BREAK SPACE}b", "A\N{COMBINING RING ABOVE}sa"]
    study, copy = new_study(server, sorted(ids), pairing="random"), new_study(server)
    for judge in ("@judge", "N/A"):
        vote(server, study, lambda left, right: "left" if left < right else "draw", 10, judge)
    export = http.get(f"{study}/votes.csv").content
    for table in (export, http.get(f"{study}/scores.csv").content):
        cells = pl.read_csv(table, infer_schema=False).select(pl.col("^(id|judge|left|right)$")).unpivot()["value"]
        assert "'=1+1" in cells
        assert not cells.str.contains("^[=@-]").any()
    assert import_votes(server, study, export)["imported"] == 0
    assert import_votes(server, copy, export)["imported"] == 20
    assert http.get(f"{copy}/votes.csv").content == export
    assert http.get(f"{copy}/scores").json() == http.get(f"{study}/scores").json()


def test_a_contrary_judge_stands_out_and_can_be_left_out(server, http):
    rng = np.random.default_rng(1)
    truth = {str(number): rng.normal(0, 1.5) for number in range(50)}
    votes = random_rounds(truth, 48, rng)
    flipped = pl.col("winner").replace({"left": "right", "right": "left"})
    votes = votes.with_columns(winner=pl.when(pl.col("judge") == "j3").then(flipped).otherwise("winner"))
    study, clean = new_study(server, truth), new_study(server, truth)
    import_votes(server, study, votes)
    import_votes(server, clean, votes.filter(pl.col("judge") != "j3"))

    infit = {judge["name"]: judge["infit"] for judge in http.get(f"{study}/diagnostics").json()["judges"]}
    assert infit.pop("j3") > 1.6
    assert max(infit.values()) < 1.1
    assert scores(server, study, without="j3") == scores(server, clean) != scores(server, study)
    assert http.get(f"{study}/scores", params={"without": "nobody"}).status_code == 422
    http.patch(f"{study}/judges/j3", json={"excluded": True}).raise_for_status()
    assert http.get(f"{study}/scores").json() == http.get(f"{clean}/scores").json()
    assert [j["name"] for j in http.get(f"{study}/diagnostics").json()["judges"] if not j["counted"]] == ["j3"]


def test_unbeaten_items_and_split_graphs_are_finite_and_reported(server, http):
    study = new_study(server, "abcdef")
    import_votes(server, study, UNTIMED + "j,a,b,left\n" * 50 + "j,b,c,left\nj,c,b,left\nj,d,e,left\nj,e,d,draw\n")
    answer = http.get(f"{study}/scores").json()
    items = {item["id"]: item for item in answer["items"]}
    assert (answer["components"], answer["unbeaten"]) == (2, 1)
    assert [items[name]["component"] for name in "abcdef"] == [1, 1, 1, 2, 2, None]
    assert (items["a"]["rank"], items["a"]["unbeaten"], items["f"]["score"]) == (1, True, 0)
    assert 1 < items["a"]["score"] < 6
    assert items["f"]["stderr"] > items["d"]["stderr"] > 0
