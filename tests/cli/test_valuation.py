import pytest

from fanlight.cli.commands.value import describe
from fanlight.cli.sample import MARKET
from fanlight.valuation.options import TrainingOptions


@pytest.fixture(scope="module")
def trained(client, town):
    client.train(town)
    return town


def test_the_client_returns_the_result_of_training(client, name, sample):
    client.put_market(name, MARKET)
    client.wait(client.start_import(name, sample.table))

    result = client.train(name, TrainingOptions(kind="ridge"))

    (model,) = client.models(name)
    assert (result.kind, result.version, result.accuracy) == ("ridge", 1, model.accuracy)


def test_train_prints_the_held_out_accuracy_and_calls_it_synthetic(fanlight, client, name, sample):
    client.put_market(name, MARKET)
    client.wait(client.start_import(name, sample.table))

    printed = fanlight("train", name, "--kind", "ridge", "--no-photos").stdout

    (model,) = client.models(name)
    assert model.kind == "ridge"
    assert ["Median", "error", f"{model.accuracy.mdape:.1%}"] in map(str.split, printed.splitlines())
    assert "held-out sales (synthetic data" in printed


def test_training_without_sales_fails_with_the_reason(fanlight, client, name):
    client.put_market(name, MARKET)
    assert "sales" in fanlight("train", name, code=1).stderr


def test_value_prints_the_interval_parts_that_add_up_and_comparables(fanlight, answer, trained):
    (valuation,) = answer("value", trained, "S0001", "--coverage", 0.9)["items"]
    printed = fanlight("value", trained, "S0001", "--coverage", 0.9).stdout

    parts = printed.partition("What makes the value\n")[2].partition("\n\n")[0].splitlines()[1:]
    assert f"S0001: {valuation['value']:,.0f} EUR on {valuation['date']} (synthetic data)" in printed
    assert f"90% interval: {valuation['low']:,.0f} to {valuation['high']:,.0f}" in printed
    assert sum(int(part.split()[-1].replace(",", "")) for part in parts) == pytest.approx(valuation["value"], abs=10)
    assert [sale["listing_id"] in printed for sale in valuation["comparables"]] == [True] * 5


def test_a_described_home_is_valued_near_the_samples_rule(answer, trained, sample):
    home = sample.homes[0]
    facts = [f"--fact={name}={value}" for name, value in vars(home.facts).items() if value]

    (valuation,) = answer("value", trained, *facts, "--date", "2025-07-15")["items"]

    assert valuation["date"] == "2025-07-15"
    assert valuation["value"] == pytest.approx(home.deals[0].value, rel=0.25)


def test_an_unknown_listing_fails_the_command_but_not_the_others(fanlight, trained):
    result = fanlight("value", trained, "nowhere", "S0002", code=1)

    assert "nowhere" in result.stderr
    assert result.stdout.startswith("S0002: ")


def test_a_fault_in_an_option_is_named_as_the_user_gave_it(fanlight, name):
    assert fanlight("value", name, "S0001", "--date", "yesterday", code=1).stderr.startswith("Error: date: ")


def test_facts_keep_codes_as_text_and_give_attributes_their_types():
    facts = {"postal_code": "01234", "grade": "7", "garage": "true", "zone": "03", "view": "sea", "lot": '"12"'}

    assert describe(facts) == {
        "postal_code": "01234",
        "attributes": {"grade": 7, "garage": True, "zone": "03", "view": "sea", "lot": "12"},
    }
