"""Tables of votes that invite a wrong reading."""

import datetime as dt

import pytest

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables import TableOptions, read_table
from fanlight.voting.vote_table import read_votes

MORNING = int(dt.datetime(2026, 3, 14, 9, 30, tzinfo=dt.UTC).timestamp()) * 10**6


@pytest.fixture
def read(tmp_path):
    def read(text, items=(), judges=()):
        (path := tmp_path / "votes.csv").write_text(text)
        return read_votes(read_table(path, path.name, TableOptions()), items, judges, add_items=not items)

    return read


@pytest.mark.parametrize(
    ("headers", "cells", "time"),
    [
        ("date,time", "2026-03-14,09:30:00", MORNING),
        ("time,date", "9:30 AM,3/14/2026", MORNING),
        ("date,time", "2026-03-14,2026-03-14 09:30", MORNING),
        ("timestamp", "1773480600", MORNING),
        ("timestamp", "1773480600250", MORNING + 250_000),
        ("time", "46095.3958333333", MORNING),
        ("time", "09:30:00", None),
        ("time", "12345", None),
        ("time", "0001-01-01T00:00:00+01:00", None),
    ],
)
def test_a_time_is_read_whole_or_is_said_to_be_unknown(read, headers, cells, time):
    table = read(f"judge,left,right,winner,{headers}\nann,a,b,left,{cells}\n")
    assert table.votes["time"].to_list() == [time]
    assert bool(table.notes) == (time is None)


def test_winners_coded_by_side_do_not_pass_for_items(read):
    with pytest.raises(InvalidInputError, match=r"codes \(1, 2\)"):
        read("left,right,winner\n5,1,1\n5,7,2\n")
    assert read("left,right,winner\n5,1,1\n2,7,2\n").votes["result"].to_list() == [0, 1]


def test_an_item_named_like_an_answer_is_in_doubt_only_where_winners_are_items(read):
    assert read("left,right,winner\ntie,hat,tie\ntie,hat,left\n").votes["result"].to_list() == [0.5, 1]
    table = read("left,right,winner\ntie,hat,tie\ntie,hat,hat\ncap,hat,tie\n")
    assert (table.votes["result"].to_list(), table.rejected["row"].to_list()) == ([0, 0.5], [2])


def test_the_studys_own_names_are_taken_as_written(read):
    table = read("judge,left,right,winner\nNA,2.0,2,2.0\nN/A,3.0,-,left\n", ["2.0", "2", "3", "-"], ["NA"])
    assert table.votes["judge", "left", "right", "result"].rows() == [("NA", "2.0", "2", 1), ("anonymous", "3", "-", 1)]


def test_judges_are_not_lost_in_silence(read):
    assert read("Annotator name,left,right,winner\nann,a,b,left\n").votes["judge"].to_list() == ["ann"]
    assert "no column `judge`" in read("who,left,right,winner\nann,a,b,left\n").notes[0]
    assert "'Ann' and 'ann'" in read("judge,left,right,winner\nAnn,a,b,left\n", judges=["ann"]).notes[0]
    assert "line break" in read('judge,left,right,winner\n"a\nn",a,b,left\n').rejected["reason"][0]


def test_ids_that_a_spreadsheet_formatted_as_numbers_are_restored_or_rejected(read):
    table = read('judge,left,right,winner\nj,"7,819",12,7819\nj,7.12E+09,12,left\n')
    assert table.votes.select("left", "right", "result").rows() == [("7819", "12", 1)]
    assert [(row, "lost digits" in reason) for row, reason in table.rejected.rows()] == [(3, True)]


def test_a_duration_in_another_unit_does_not_pass_for_seconds(read):
    table = read("judge,left,right,winner,seconds\nj,x,y,left,4 s\nj,x,y,left,500 ms\nj,x,y,left,2\n")
    assert table.votes["seconds"].to_list() == [4, None, 2]
    assert "'seconds', 1 values" in table.notes[0]
