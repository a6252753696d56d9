"""Where feed faults, outcomes and refresh advice meet."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import ssa
from tests.e2e.test_advice import INPUTS, book, deliver, refreshes, risk, start


def imputing(rows):
    return risk(rows.fillna(0))


def day(number, rows, blanks=0.0):
    table = book(rows, 100 + number).assign(at=pd.Timestamp("2026-03-02") + pd.Timedelta(days=number))
    return blanked(table, blanks)


def blanked(table, share):
    return table.assign(debt=table["debt"].mask(np.random.default_rng(0).random(len(table)) < share))


def unresolved(monitor):
    return sorted((alert.kind, alert.severity) for alert in monitor.list_alerts())


def test_a_fault_on_days_that_are_pooled_asks_for_no_refresh(tmp_path):
    monitor = start(tmp_path, time="at", model=imputing)
    monitor.run(pd.concat(day(number, 60, blanks=number >= 8) for number in range(27)))
    advice = monitor.evaluate().advice
    assert (advice.action, "feed was at fault" in advice.summary) == ("wait", True)
    assert unresolved(monitor) == [("feed", "critical")]


def test_a_fault_that_is_half_mended_is_still_a_fault(tmp_path):
    monitor = start(tmp_path, time="at", model=imputing)
    monitor.run(pd.concat(day(n, 1000, share) for n, share in enumerate([0] * 3 + [0.8] * 2 + [0.35] * 6)))
    assert unresolved(monitor) == [("feed", "critical")]


def test_a_mild_lasting_fault_hides_no_large_fall_and_its_month_is_not_ok(tmp_path):
    monitor, asked = start(tmp_path, model=imputing), []
    for number, (share, shift) in enumerate([(0, 0), (0.12, 0), (0.12, 1.5)], 1):
        monitor.run({f"file {number}": blanked(book(6000, number + 1, shift=shift), share)})
        asked.append((monitor.evaluate().advice.action, bool(refreshes(monitor))))
    assert asked == [("keep", False), ("wait", False), ("wait", True)]
    assert monitor.sql("FROM evaluations WHERE cadence = 'monthly'")["rule"].tolist() == ["mostly_broken"]


def test_blanks_that_crept_in_are_no_fault_of_their_month_in_whatever_order_they_come(tmp_path):
    days = [day(n, 600, min(0.45, 0.02 * 1.3 ** (n + 14)) * (n < 3)) for n in range(-14, 6)]
    months, summaries = {"february": pd.concat(days[:13]), "march": pd.concat(days[13:])}, []
    for order in sorted(months), sorted(months, reverse=True):
        monitor = start(tmp_path / order[0], time="at", model=imputing)
        for name in order:
            monitor.run({name: months[name]})
            monitor.evaluate()
        summaries += monitor.sql("FROM evaluations WHERE batch = '2026-03'")["summary"].tolist()
        assert ("feed", "critical") not in unresolved(monitor)
    assert summaries[0] == summaries[1]


def test_outcomes_of_one_class_warn_and_teach_the_estimates_nothing(tmp_path):
    monitor = start(tmp_path)
    assert deliver(monitor, book(4000, 2).assign(bad=0), book(4000, 3))[0] == "wait"
    assert monitor.sql("FROM evaluations WHERE cadence = 'file' ORDER BY batch")["rule"][0] == "one_class"
    assert monitor.sql("FROM estimates WHERE metric = 'event_rate'")["value"].between(0.09, 0.14).all()


def test_a_forest_with_no_holdout_is_not_refreshed_on_unchanged_data(tmp_path):
    training = book(3000, 0)
    forest = RandomForestClassifier(30, random_state=0).fit(training[INPUTS], training["bad"])
    monitor = ssa.Monitor(name="m", store=tmp_path, target="bad", model=forest, training=training)
    monitor.baseline()
    deliver(monitor, book(4000, 2), book(4000, 3))
    assert refreshes(monitor) == []
