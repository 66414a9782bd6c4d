import subprocess
import sys

import numpy as np
import pytest
import torch

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.networks import Scaling
from fanlight.valuation.neural import Network, train_network


def homes(seed, count):
    """Area, a curved effect, a column whose gaps matter, noise, a constant, and an empty column."""
    random = np.random.default_rng(seed)
    area, curved, gappy, noise = random.lognormal(4.5, 0.4, count), *random.normal(size=(3, count))
    gappy[random.random(count) < 0.3] = np.nan
    log_price = 9 + 0.8 * np.log(area) + 0.3 * np.cos(2 * curved) + np.where(np.isnan(gappy), -0.3, 0.1 * gappy)
    features = np.column_stack([area, curved, gappy, noise, np.ones(count), np.full(count, np.nan)])
    return features, log_price + random.normal(0, 0.05, count)


@pytest.fixture(scope="module")
def onnx():
    return train_network(*homes(0, 1500))


def test_the_network_learns_curves_and_gaps_nearly_down_to_the_noise(onnx):
    features, log_price = homes(1, 10_000)
    assert np.sqrt(np.mean((Network(onnx).predict(features) - log_price) ** 2)) < 0.07


def test_a_seed_fixes_the_result_on_data_with_no_gaps():
    features, log_price = homes(0, 60)
    first, again, other = (train_network(features[:, :2], log_price, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert np.isfinite(Network(first).predict(np.array([[np.nan, np.inf]]))).all()


def test_training_keeps_to_one_thread():
    torch.set_num_threads(2)
    train_network(*homes(0, 10))
    assert torch.get_num_threads() == 1


def test_contributions_add_up_and_go_to_the_columns_that_matter(onnx):
    network, (features, _) = Network(onnx), homes(1, 100)
    contributions = network.contributions(features)

    typical = network.predict(Scaling.learn(homes(0, 1500)[0]).centre[None])
    np.testing.assert_allclose(typical + contributions.sum(axis=1), network.predict(features), atol=1e-6)
    assert np.corrcoef(contributions[:, 0], np.log(features[:, 0]))[0, 1] > 0.99
    assert np.abs(contributions[:, 3:5]).mean() < 0.01
    np.testing.assert_allclose(network.contributions(features[7:8])[0], contributions[7], atol=1e-6)


def test_serving_never_imports_torch(onnx):
    script = (
        "import os, sys, numpy; from fanlight.valuation.neural import Network;"
        "Network(sys.stdin.buffer.read()).contributions(numpy.ones((1, 6)));"
        "sys.exit('torch' in sys.modules or os.environ['ORT_DISABLE_TELEMETRY'] != '1')"
    )
    assert subprocess.run([sys.executable, "-c", script], input=onnx, check=False).returncode == 0


def test_a_handful_of_sales_is_refused():
    with pytest.raises(InvalidInputError, match="at least 10 sales"):
        train_network(*homes(0, 5))
