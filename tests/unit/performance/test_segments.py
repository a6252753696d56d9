import numpy as np
import pandas as pd
import pytest

from ssa.performance.segments import search
from ssa.performance.shadow import Labelled


def segments(seed, chance, start=0):
    rng = np.random.default_rng(seed)
    inputs = pd.DataFrame(rng.normal(size=(4000, 10))).add_prefix("x")
    inputs["name"] = pd.Categorical([f"person {n:04}" for n in range(4000)])
    inputs["term"] = rng.choice([36.0, 60.0], 4000)
    outcomes = np.asarray(rng.random(4000) < chance(inputs), float)
    rows = Labelled.of(np.full((4000, 1), 0.2), outcomes[:, None], inputs)
    weak = search("binary", rows, start, lambda forecasts: forecasts)
    return [variable.statement(position) for variable, position, _ in weak]


def test_a_wrong_segment_is_named():
    assert segments(0, lambda inputs: 0.2 + 0.4 * (inputs["x3"] > 0.85))[0].startswith("x3 is Very High")


@pytest.mark.parametrize(
    "chance", [lambda _: 0.2, lambda _: 0.4, lambda rows: 0.2 + 0.5 * (rows.index < 800)]
)
def test_luck_a_shared_error_and_single_records_names_are_not(chance):
    assert [named for seed in range(10) for named in segments(seed, chance)] == []


def test_earlier_records_help_to_name_a_segment_only_while_it_is_still_wrong():
    [lasting] = segments(0, lambda rows: 0.15 + 0.15 * (rows["term"] == 60), start=3600)
    assert lasting.startswith("term is")
    assert segments(0, lambda rows: 0.225 + 0.15 * (rows["term"] / 24 - 2) * (rows.index < 3600), 3600) == []
