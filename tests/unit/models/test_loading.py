"""Models from files and modules."""

import sys

import pandas as pd
import pytest

from ssa import ModelError
from ssa.models.loading import resolve


def test_a_module_that_fails_is_not_quoted_in_public(tmp_path):
    (tmp_path / "failing.py").write_text("raise ValueError('SECRET')")
    with pytest.raises(ModelError, match="SECRET") as caught:
        resolve("failing:score", tmp_path)
    assert caught.value.public == "Model failing:score cannot be loaded. ValueError."
    assert str(tmp_path) not in sys.path


@pytest.mark.parametrize("module", ["own_scorer", "own_package.scorer"])
def test_each_folder_gives_its_own_module_and_helpers(tmp_path, module):
    for name, rate in ("a", 0.25), ("b", 0.75):
        file = tmp_path / name / f"{module.replace('.', '/')}.py"
        file.parent.mkdir(parents=True)
        file.write_text("from own_rate import RATE\ndef f(frame): return [RATE] * len(frame)")
        (tmp_path / name / "own_rate.py").write_text(f"RATE = {rate}")
    models = [resolve(f"{module}:f", tmp_path / name) for name in "aba"]
    assert [model.predict(pd.DataFrame({"x": [1]})).item() for model in models] == [0.25, 0.75, 0.25]
    with pytest.raises(ModelError, match="No module named"):
        resolve(f"{module}:f", tmp_path)
