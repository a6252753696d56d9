"""The coverage of bootstrap intervals, by simulation."""

import numpy as np
import pytest

from tests.unit.performance.test_cohort import cohort


@pytest.mark.parametrize("rows", [400, 12_000])
def test_intervals_cover_the_truth_about_as_often_as_they_say(rows):
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        scores = rng.random(rows)
        auc = cohort("binary", scores, rng.random(rows) < scores).measures["roc_auc"]
        covered.append(auc.low < 5 / 6 < auc.high)
    assert 0.85 <= np.mean(covered) < 1
