"""Every route that pages, with cursors that it never gave."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchmarks.voting.studies import import_votes, new_study

_NUMBERS = st.integers(-1, 9) | st.sampled_from([2**31 - 1, 2**31, 10**9 - 1, 10**18 - 1, 2**63])


@pytest.fixture(scope="module")
def paged(server, http, new_market):
    market, study = new_market(), new_study(server)
    http.put(f"{market}/listings/1", json={}).raise_for_status()
    import_votes(server, study, "judge,left,right,winner\nj,a,b,left\nk,b,c,draw\n")
    ids = {"market": market.rpartition("/")[2], "study_id": study.rpartition("/")[2], "listing_id": "1"}
    return [
        path.format(**ids)
        for path, methods in http.get("/openapi.json").json()["paths"].items()
        if any(parameter["name"] == "cursor" for parameter in methods.get("get", {}).get("parameters", ()))
    ]


@settings(max_examples=25)
@given(st.lists(_NUMBERS.map(str), min_size=1, max_size=2).map("-".join) | st.text("0٣²-\n e.", min_size=1, max_size=3))
@example("999999999")
@example("999999999999999999")
@example("999999999-999999999")
@example("0-0")
def test_any_cursor_gives_a_page_or_is_named_as_the_fault(http, paged, cursor):
    assert len(paged) >= 10
    for path in paged:
        answer = http.get(path, params={"cursor": cursor, "limit": 2}).json()
        assert len(answer["items"]) <= 2 if "items" in answer else "cursor" in answer["detail"], (path, answer)
