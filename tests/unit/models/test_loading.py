"""Models from files and modules."""

import sys

import pytest

from ssa import ModelError
from ssa.models.loading import resolve


def test_a_module_that_fails_is_not_quoted_in_public(tmp_path):
    (tmp_path / "failing.py").write_text("raise ValueError('SECRET')")
    with pytest.raises(ModelError, match="SECRET") as caught:
        resolve("failing:score", tmp_path)
    assert caught.value.public == "Model failing:score cannot be loaded. ValueError."
    assert str(tmp_path) not in sys.path
