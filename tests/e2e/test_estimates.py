"""What estimates learn from the outcomes of earlier batches, and what they must not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from ssa import Baseline
from tests.e2e.test_advice import INPUTS, book, risk, start


def weaker(day, rows=2000):
    """A day of March on which half of the outcomes have nothing to do with the forecasts."""
    table = book(rows, 10 + day).assign(at=pd.Timestamp(2026, 3, day))
    return table.assign(bad=np.where(table.index % 2, table["bad"], table["bad"].to_numpy()[::-1]))


def estimate(monitor, day, metric="roc_auc"):
    sql = f"SELECT value, low, high FROM estimates WHERE metric = '{metric}' AND batch = '2026-03-{day:02}'"
    return tuple(monitor.sql(f"{sql} ORDER BY baseline").iloc[-1])


def from_holdout(table, holdout=1):
    alone = (
        Baseline.fit(book(6000, 0), model=risk, target="bad", holdout=book(6000, holdout))
        .compare(table)
        .estimates.set_index("metric")
    )
    return tuple(alone.loc["roc_auc", ["value", "low", "high"]])


def test_estimates_follow_earlier_outcomes_and_never_their_own_or_later_ones(tmp_path):
    monitor, days = start(tmp_path, time="at"), {day: weaker(day) for day in range(1, 6)}
    monitor.run(pd.concat([days[2], days[3], days[4]]))
    backfilled = estimate(monitor, 4)
    monitor.evaluate()
    assert estimate(monitor, 4) == backfilled == from_holdout(days[4])

    monitor.run(pd.concat([days[1], days[5]]))
    value, low, high = estimate(monitor, 5)
    assert low < roc_auc_score(days[5]["bad"], risk(days[5])) < high
    assert backfilled[1] > value == pytest.approx(0.65, abs=0.03)
    assert estimate(monitor, 1) == from_holdout(days[1])

    monitor.run(late := weaker(6, 500).assign(at=pd.Timestamp(2026, 3, 2)))
    assert estimate(monitor, 2) == from_holdout(pd.concat([days[2], late]))


def test_outcomes_count_only_from_the_end_of_their_horizon_and_under_their_own_baseline(tmp_path):
    monitor = start(tmp_path, time="at", outcomes={"horizon": 5})
    monitor.run(weaker(1))
    monitor.evaluate()
    monitor.run(pd.concat([weaker(5), weaker(6)]))
    assert estimate(monitor, 5) == from_holdout(weaker(5))
    assert estimate(monitor, 6)[0] < estimate(monitor, 5)[0] - 0.05

    monitor = start(tmp_path, holdout=book(6000, 2), time="at", outcomes={"horizon": 5})
    monitor.run(weaker(7))
    assert estimate(monitor, 7) == from_holdout(weaker(7), holdout=2)


def test_a_broken_feed_and_records_that_were_acted_on_teach_nothing(tmp_path):
    monitor = start(tmp_path, time="at", outcomes={"acted": "called"}, model=lambda t: risk(t.fillna(0)))
    first, second, third = (book(3000, d + 1).assign(at=f"2026-03-0{d}", called=False) for d in (1, 2, 3))
    called = (risk(second) > 0.2) & (second.index % 4 > 0)
    monitor.run(
        pd.concat([first.assign(debt=np.nan), second.assign(called=called, bad=second["bad"] * ~called)])
    )
    monitor.evaluate()
    monitor.run(third)
    learnt, alone = estimate(monitor, 3), from_holdout(third)
    assert learnt != alone
    assert learnt[0] == pytest.approx(alone[0], abs=0.015)
    assert estimate(monitor, 3, "event_rate")[0] == pytest.approx(risk(third).mean(), abs=0.01)


def test_the_accuracy_of_many_classes_learns_too(tmp_path):
    def grades(day, noise):
        rows = book(2000, day).assign(at=pd.Timestamp(2026, 3, day))
        blurred = rows["debt"] + np.random.default_rng(day + 50).normal(0, noise, 2000)
        return rows.assign(bad=np.digitize(blurred, [-0.5, 0.5]))

    model = LogisticRegression().fit(grades(1, 0.3)[INPUTS], grades(1, 0.3)["bad"])
    monitor = start(tmp_path, grades(1, 0.3), grades(2, 0.3), model=model, time="at")
    monitor.run(pd.concat([grades(3, 1), grades(4, 1)]))
    monitor.evaluate()
    monitor.run(last := grades(5, 1))
    before, after = (estimate(monitor, day, "accuracy")[0] for day in (4, 5))
    assert before - 0.2 > after == pytest.approx(model.score(last[INPUTS], last["bad"]), abs=0.04)
