"""Floor-plan models through the API: accuracy by five folds of groups, beside boosted trees, and speed.

`python -m benchmarks.floorplans [finland] [japan] [generated] [speed]` runs some parts.
"""

import json
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import orjson
import shapely
import xgboost
from sklearn.model_selection import GroupKFold

from benchmarks.figures import Figure, report
from benchmarks.harness import Server, data_folder, serve
from benchmarks.measuring import at_both_sizes, median_seconds, seconds
from fanlight.cli.sample.flats import generate_flats
from fanlight.shared.measures import variance_of_mean
from fanlight.shared.outlines.vocabulary import CONTEXTS, ROOMS, TARGETS

Plan = dict[str, Any]

EXACT_ROOMS = {"finland": 0.745, "japan": 0.76}
"""The targets, which boosted trees on seven shape features reached in an earlier study of these files."""
GENERATED = 1_500
LEARNED = 0.5
"""The skill that counts as having learned a generated rule."""
BATCH = 1_000


def train(server: Server, plans: list[Plan]) -> str:
    lines = "\n".join(map(json.dumps, plans)).encode()
    return server.result(server.http.post("/v1/floorplans/models", files={"files": ("plans.jsonl", lines)}))["model_id"]


def items_of(plans: list[Plan]) -> list[Plan]:
    return [{name: plan[name] for name in ("outline", *CONTEXTS) if name in plan} for plan in plans]


def seven_features(plans: list[Plan]) -> np.ndarray:
    rows = []
    for plan in plans:
        shape = shapely.from_wkt(plan["outline"])
        corners = shapely.get_coordinates(shape.minimum_rotated_rectangle)
        sides = sorted(np.hypot(*np.diff(corners[:3], axis=0).T))
        area, perimeter = shape.area, shape.length
        rows.append(
            [area, perimeter, *sides, area / shape.convex_hull.area, area / perimeter**2, len(shape.exterior.coords)]
        )
    return np.array(rows)


def boosted_trees(plans: list[Plan]) -> Callable[[list[Plan]], np.ndarray]:
    trees = xgboost.XGBRegressor(n_estimators=200, max_depth=3, learning_rate=0.03, subsample=0.8, n_jobs=1)
    trees.fit(seven_features(plans), [plan["targets"][ROOMS] for plan in plans])
    return lambda others: trees.predict(seven_features(others)).round()


def cross_validate(server: Server, plans: list[Plan]) -> tuple[list[Plan], np.ndarray, dict[str, np.ndarray]]:
    """For each plan, from the other folds: its attributes, the baseline's rooms, and each target's mean."""
    attributes, baseline = [{}] * len(plans), np.empty(len(plans))
    means = {name: np.empty(len(plans)) for name in TARGETS if name in plans[0]["targets"]}
    for seen, unseen in GroupKFold(5).split(plans, groups=[plan["group"] for plan in plans]):
        known, asked = [plans[at] for at in seen], [plans[at] for at in unseen]
        request = {"items": items_of(asked), "model_id": train(server, known)}
        answers = server.http.post("/v1/floorplans/predict", json=request).raise_for_status().json()["items"]
        for at, answer in zip(unseen, answers, strict=True):
            attributes[at] = answer["attributes"]
        baseline[unseen] = boosted_trees(known)(asked)
        for name, mean in means.items():
            mean[unseen] = np.nanmean(truth_of(known, name))
    return attributes, baseline, means


def truth_of(plans: list[Plan], name: str) -> np.ndarray:
    return np.array([plan["targets"].get(name) for plan in plans], float)


def expected(attribute: Plan) -> float:
    if "probabilities" in attribute:
        return sum(int(level) * chance for level, chance in attribute["probabilities"].items())
    return attribute.get("probability", attribute["value"])


def accuracy(server: Server, name: str, plans: list[Plan]) -> Iterator[Figure]:
    print(f"Floor plans: {name}, {len(plans):,} plans{', synthetic' * (name not in EXACT_ROOMS)}")
    attributes, baseline, means = cross_validate(server, plans)
    truth, rooms = truth_of(plans, ROOMS), np.array([own[ROOMS]["value"] for own in attributes])
    yield Figure("Rooms, exact", np.mean(rooms == truth), ".1%", at_least=EXACT_ROOMS.get(name, -np.inf))
    yield Figure("  boosted trees on seven features", np.mean(baseline == truth), ".1%")
    yield Figure("  the commonest count", np.mean(statistics.mode(truth) == truth), ".1%")
    yield Figure("Rooms, within one", np.mean(np.abs(rooms - truth) <= 1), ".1%", at_least=0.99)
    yield Figure("  boosted trees on seven features", np.mean(np.abs(baseline - truth) <= 1), ".1%")

    for target, mean in means.items():
        known = ~np.isnan(truth := truth_of(plans, target))
        truth, found = truth[known], [own[target] for own, had in zip(attributes, known, strict=True) if had]
        constant = (truth - mean[known]) ** 2
        gains = (constant - (truth - [expected(one) for one in found]) ** 2) / constant.mean()
        groups = np.unique(np.array([plan["group"] for plan in plans])[known], return_inverse=True)[1]
        # Clearly worse than a constant is two standard errors below it.
        least = -2 * np.sqrt(variance_of_mean(gains, groups)) if name in EXACT_ROOMS else LEARNED
        yield Figure(f"{target}: skill over a constant", gains.mean(), ".3f", at_least=least)
        if TARGETS[target].kind == "continuous":
            inside = np.mean([one["low"] <= value <= one["high"] for one, value in zip(found, truth, strict=True)])
            # An interval that holds a value which nearly all plans share cannot cover fewer than those.
            shared = np.mean(truth == statistics.mode(truth))
            yield Figure("  inside the 80% interval", inside, ".1%", at_least=0.75, at_most=0.85)
            if shared > 0.5:
                yield Figure("  plans that share one value", shared, ".1%")


def speed(server: Server, batch: int) -> Iterator[Figure]:
    plans, asked = generate_flats(batch // 2), generate_flats(batch, seed=1)
    yield Figure(f"Training on {len(plans):,} plans, seconds", seconds(train, server, plans), ".1f")

    def post(route: str, count: int) -> Callable[[], object]:
        body, headers = orjson.dumps({"items": items_of(asked[:count])}), {"Content-Type": "application/json"}
        return lambda: server.http.post(f"/v1/floorplans/{route}", content=body, headers=headers).raise_for_status()

    yield Figure("  the baseline, in process, rooms alone", seconds(boosted_trees, plans), ".1f")
    baseline = boosted_trees(plans)
    yield Figure("One prediction, ms", 1000 * median_seconds(post("predict", 1), 200), ".1f")
    yield Figure(f"{batch:,} predictions, seconds", median_seconds(post("predict", batch), 3), ".2f")
    yield Figure("  the baseline, in process, rooms alone", median_seconds(lambda: baseline(asked), 3), ".2f")
    yield Figure(f"The features of {batch:,} outlines, seconds", median_seconds(post("features", batch), 3), ".2f")


def figures(parts: list[str]) -> Iterator[Figure]:
    for part in parts:
        if part == "speed":
            yield from at_both_sizes("Floor plans: {} synthetic flats, all nine targets", speed, BATCH, ["floorplans"])
            continue
        if part == "generated":
            plans = generate_flats(GENERATED, seed=7)
        else:
            lines = (data_folder() / "plans" / f"{part}.jsonl").read_text(encoding="utf-8").splitlines()
            plans = [json.loads(line) for line in lines]
        with serve(only=["floorplans"]) as server:
            yield from accuracy(server, part, plans)


if __name__ == "__main__":
    sys.exit(report(figures(sys.argv[1:] or [*EXACT_ROOMS, "generated", "speed"])))
