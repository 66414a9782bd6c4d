import pytest

from tests.valuation.village import settle


@pytest.fixture(scope="session")
def settled(server, new_market):
    """The path of a market that holds the village and a model, for tests that change neither."""
    return settle(server, new_market(synthetic=True))
