"""Training, from first stage to last."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import xgboost

from fanlight.floorplans.data.plans import Intake
from fanlight.floorplans.model import Model
from fanlight.floorplans.options import TrainingOptions
from fanlight.floorplans.report import Report, TargetReport
from fanlight.floorplans.similar import Library
from fanlight.floorplans.training.calibrating import HeldOut
from fanlight.floorplans.training.dataset import Dataset
from fanlight.floorplans.training.goals import Goal
from fanlight.floorplans.training.network import search_settings, train_networks
from fanlight.floorplans.training.scoring import accuracy
from fanlight.floorplans.training.trees import grow_trees
from fanlight.shared.inference import open_session
from fanlight.shared.networks import run_network
from fanlight.shared.outlines.predictor import Predictor, TargetModel
from fanlight.shared.outlines.vocabulary import SOME_VIEWS, TARGETS, context_names
from fanlight.shared.saved import Array
from fanlight.shared.work import Work

_ENOUGH_TO_CALIBRATE = 100
_USUAL_CHECKS = 30
_REJECTED_LISTED = 1_000


def train(intake: Intake, data: Dataset, options: TrainingOptions, work: Work) -> tuple[Model, Report]:
    examples, log_area = data.examples(options.seed), np.log(data.shapes["area"])
    goals = [Goal.of(TARGETS[name], values, log_area) for name, values in data.targets.items()]
    work.expect(options.search_trials + 2 * len(goals) + _USUAL_CHECKS * (len(data.held_out) + 1))

    settings = options.network
    if options.search_trials:
        work.say("Searching for the network's settings")
        settings = search_settings(examples, goals, settings, options.search_trials, options.seed, work)
    work.say("Training the network and the trees")
    growing = [work.start(partial(grow_trees, examples, goal, options.seed)) for goal in goals]
    networks = train_networks(examples, goals, settings, options.seed, work)
    forests = [future.result() for future in growing]

    work.say("Calibrating and testing")
    scores = _held_out_scores(data, networks, forests)
    targets, reports = {}, {}
    for at, (name, goal, boosters) in enumerate(zip(data.targets, goals, forests, strict=True)):
        own = {context: some[:, at] + goal.trend.score(log_area)[:, None] for context, some in scores.items()}
        targets[name], reports[name] = _finish(data, name, goal, boosters[-1], own)
    predictor = Predictor(
        columns=data.columns, views=data.views, context=data.context, network=networks[-1], targets=targets
    )
    report = Report(
        plans=len(data),
        groups=data.groups.max() + 1,
        folds=len(data.held_out),
        duplicates=intake.duplicates,
        rejected_count=len(intake.rejected),
        rejected=intake.rejected[:_REJECTED_LISTED],
        inputs=context_names(data.context),
        views=data.views,
        network=settings,
        targets=reports,
        notes=intake.notes[:_REJECTED_LISTED],
    )
    library = Library.of(data.plans, data.outlines.polygons, data.shapes, data.groups)
    return Model(predictor=predictor, library=library), report


def _held_out_scores(
    data: Dataset, networks: Sequence[bytes], forests: Sequence[Sequence[xgboost.Booster]]
) -> dict[int, Array]:
    """By context: plans by targets by members. NaN for a plan that was never held out."""
    sessions, found = [open_session(network) for network in networks[:-1]], {}
    for context in data.askable:
        inputs = data.inputs(context)
        scores = found[context] = np.full((len(data), len(forests), 2), np.nan)
        for fold in data.held_out:
            rows = np.flatnonzero(data.folds == fold)
            scores[rows, :, 0] = run_network(sessions[fold], inputs[rows])
            for at, boosters in enumerate(forests):
                scores[rows, at, 1] = boosters[fold].inplace_predict(inputs[rows], predict_type="margin")
    return found


def _finish(
    data: Dataset, name: str, goal: Goal, booster: xgboost.Booster, scores: dict[int, Array]
) -> tuple[TargetModel, TargetReport]:
    truth, target = data.targets[name], TARGETS[name]
    known = ~np.isnan(truth)
    usable, calibrations, tests = known & np.isin(data.folds, data.held_out), {}, {}
    for context, own in scores.items():
        described = usable & (context & ~(data.contexts | SOME_VIEWS) == 0)
        enough = described.sum() >= _ENOUGH_TO_CALIBRATE and len(np.unique(data.groups[described])) > 1
        held_out = HeldOut(target, truth[known], own, truth, data.groups).take(described if enough else usable)
        calibrations[context], tests[context] = held_out.calibrate(), held_out.test()
    model = TargetModel(
        trend=goal.trend,
        trees=bytes(booster.save_raw("ubj")),
        calibrations=calibrations,
        informative=[context for context, tested in tests.items() if tested.better_than_constant],
    )
    tested, weights = tests[data.context], calibrations[data.context].weights
    report = TargetReport(
        plans=known.sum(),
        tested=len(tested.truth),
        better_than_constant=data.context in model.informative,
        skill=tested.skill,
        skill_from_outline_alone=tests[0].skill,
        network_share=weights[0] / sum(weights) if any(weights) else None,
        accuracy=accuracy(tested, target.kind == "boolean"),
    )
    return model, report
