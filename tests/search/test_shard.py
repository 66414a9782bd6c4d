"""The index's own files, on synthetic vectors."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from fanlight.search.points import Point, Scope
from fanlight.search.schemas import SearchFilter
from fanlight.search.shard import PARTS, Shard
from fanlight.search.taste import Lens

LENS = Lens(SimpleNamespace(dimensions=8), None)


def test_edits_and_deletions_count_towards_a_rebuild_and_outlast_a_restart(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(100, 8)).astype(np.float32)
    points = [Point(pk, "", vector, {"listing": pk // 5}) for pk, vector in enumerate(vectors)]
    with closing(Shard.create(tmp_path, LENS)) as shard:
        shard.replace(range(20), points)
        assert shard.churn == 100
        shard.optimize()
        shard.replace([0, 1], points[:10])
        shard.replace([2], [])
    with closing(Shard.load(tmp_path, LENS)) as shard:
        assert shard.sizes()[1] == 15


def box(side):
    return {"box": {"south": 47.4, "north": 47.4 + side, "west": -122.4, "east": -122.4 + side}}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    """A shard with a graph, its vectors, and each one's place and quality. It is set to scan next to nothing."""
    rng, lens = np.random.default_rng(0), Lens(SimpleNamespace(dimensions=256), None)
    vectors = (rng.normal(size=(12_000, 8)) @ rng.normal(size=(8, 256))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    facts = rng.uniform(size=(len(vectors), 3))
    points = [
        Point(pk, "", vectors[pk], {"listing": pk, "shown": ["kitchen"], "location": place, "qualities": {"cosy": q}})
        for pk, (north, east, q) in enumerate(facts.tolist())
        for place in [{"lat": 47 + north, "lon": east - 123}]
    ]
    folder = tmp_path_factory.mktemp("graph")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fanlight.search.shard._MOST_SCANNED", 300)
        with closing(Shard.create(folder, lens, listings=1_000_000)) as shard:
            for part in range(PARTS):
                shard.replace(range(part, len(points), PARTS), points[part::PARTS])
                shard.optimize()
    with closing(Shard.load(folder, lens)) as shard:
        assert shard.sizes() == (len(points), 0)
        assert len(list(folder.glob("segments/*/vector_index/graph.bin"))) == PARTS
        yield shard, vectors, facts


@pytest.mark.parametrize(("side", "least"), [(0.1, 0), (0.2, 0), (0.4, 0), (None, 0.5), (None, 0.96), (0.4, 0.8)])
def test_the_graph_finds_the_nearest_photos_however_few_pass_the_filter(graph, side, least):
    shard, vectors, facts = graph
    wanted = SearchFilter(**(box(side) if side else {}), qualities={"cosy": {"min": least}} if least else {})
    offsets = facts[:, :2] - [0.4, 0.6]
    allowed = (facts[:, 2] >= least) & (((offsets >= 0) & (offsets <= side)).all(axis=1) if side else True)
    recalls = []
    for query in vectors[:20]:
        exact = np.argsort(np.where(allowed, -vectors @ query, np.inf))[:12]
        found = shard.nearest(query, Scope(wanted, None, ()), 12)
        recalls.append(np.isin(exact, [match.photo_pk for match in found]).mean())
    assert np.mean(recalls) >= 0.98
