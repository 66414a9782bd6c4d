"""A small neural network on a numeric matrix with gaps: trained with torch, saved as ONNX, served without torch."""

import copy
import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.inference import open_session
from fanlight.shared.networks import Floats, Layer, Scaling, export_network, run_network

HIDDEN_UNITS = (128, 64)
FEWEST_ROWS = 10
HELD_OUT_SHARE = 0.15
MOST_HELD_OUT = 20_000
STEPS_PER_CHECK = 40
MOST_CHECKS = 300
PATIENCE = 12
ORDERINGS = 8


def train_network(features: Floats, target: Floats, seed: int = 0) -> bytes:
    """Train until a held-out share of the rows stops improving. NaN marks a gap. This imports torch."""
    if len(target) < FEWEST_ROWS or not features.shape[1]:
        raise InvalidInputError(f"A neural network needs at least {FEWEST_ROWS} sales and one column to learn from.")
    scaling = Scaling.learn(features)
    mean, spread = float(target.mean()), float(target.std()) or 1.0
    layers = _fit(scaling.apply(features), ((target - mean) / spread).astype(np.float32), seed)
    return _export(scaling, layers, mean, spread)


def _fit(inputs: NDArray[np.float32], target: NDArray[np.float32], seed: int) -> list[Layer]:
    """The weights and biases of a linear shortcut, then of each layer."""
    import torch
    from torch import nn

    # `Work` limits only the libraries that were loaded before it began.
    torch.set_num_threads(1)
    x, y = torch.from_numpy(inputs), torch.from_numpy(target)[:, None]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        held_out = min(MOST_HELD_OUT, math.ceil(HELD_OUT_SHARE * len(y)))
        checking, learning = torch.tensor_split(torch.randperm(len(y)), [held_out])
        batch_size = min(1024, max(64, len(learning) // STEPS_PER_CHECK))

        first, second = HIDDEN_UNITS
        linears = [nn.Linear(*shape) for shape in [(x.shape[1], 1), (x.shape[1], first), (first, second), (second, 1)]]
        shortcut, deep = linears[0], nn.Sequential(linears[1], nn.SiLU(), linears[2], nn.SiLU(), linears[3])
        nn.init.zeros_(shortcut.weight)
        network = nn.ModuleList([shortcut, deep])
        optimiser = torch.optim.AdamW(network.parameters(), lr=3e-3, weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.4, patience=PATIENCE // 3)

        def loss(rows: torch.Tensor) -> torch.Tensor:
            batch = x[rows]
            return nn.functional.huber_loss(shortcut(batch) + deep(batch), y[rows], delta=0.5)

        best_loss, best_check, best = math.inf, 0, copy.deepcopy(linears)
        for check in range(MOST_CHECKS):
            for rows in learning[torch.randint(len(learning), (STEPS_PER_CHECK, batch_size))]:
                optimiser.zero_grad()
                torch.autograd.backward(loss(rows))
                optimiser.step()
            with torch.no_grad():
                checked = float(loss(checking))
            schedule.step(checked)
            if checked < best_loss:
                best_loss, best_check, best = checked, check, copy.deepcopy(linears)
            elif check - best_check >= PATIENCE:
                break
    return [(linear.weight.detach().numpy().T, linear.bias.detach().numpy()) for linear in best]


_NODES = """
    shortcut = Gemm(inputs, weight0, bias0)
    sum1 = Gemm(inputs, weight1, bias1)
    gate1 = Sigmoid(sum1)
    hidden1 = Mul(sum1, gate1)
    sum2 = Gemm(hidden1, weight2, bias2)
    gate2 = Sigmoid(sum2)
    hidden2 = Mul(sum2, gate2)
    deep = Gemm(hidden2, weight3, bias3)

    standardised = Add(shortcut, deep)
    widened = Cast<to = 11>(standardised)
    stretched = Mul(widened, spread)
    prediction = Add(stretched, mean)
"""


def _export(scaling: Scaling, layers: list[Layer], mean: float, spread: float) -> bytes:
    constants: dict[str, NDArray[Any]] = {"mean": np.array(mean), "spread": np.array(spread)}
    return export_network(scaling, _NODES, layers, constants, {"typical": json.dumps(scaling.centre.tolist())})


class Network:
    """A trained network on ONNX Runtime."""

    def __init__(self, onnx: bytes) -> None:
        self._session = open_session(onnx)
        self._typical = np.array(json.loads(self._session.get_modelmeta().custom_metadata_map["typical"]))

    def predict(self, features: Floats) -> Floats:
        return run_network(self._session, features)[:, 0]

    def contributions(self, features: Floats) -> Floats:
        """Sampled Shapley values, which add up to the prediction less that of the typical home.

        That home is the median in every feature. It becomes each row one feature at a time, in a few fixed orders and
        their reverses.
        """
        width = len(self._typical)
        random = np.random.default_rng(0)
        turns = np.array([random.permutation(width) for _ in range(ORDERINGS // 2)])
        turns = np.vstack([turns, width - 1 - turns])
        changed = turns[:, None, :] < np.arange(width + 1)[:, None]
        contributions = np.empty(features.shape)
        for index, row in enumerate(features):
            paths = self.predict(np.where(changed, row, self._typical).reshape(-1, width))
            steps = np.diff(paths.reshape(ORDERINGS, width + 1))
            contributions[index] = np.take_along_axis(steps, turns, axis=1).mean(axis=0)
        return contributions
