"""The leakage checks, on planted faults."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from ssa import Baseline
from tests.loans import loans, risk

TRAINING, HOLDOUT = loans(3000), loans(1500, 1)


def audit(change=lambda table, _: table, model=risk, holdout=None, **options):
    held_out = change(HOLDOUT, 1) if holdout is None else holdout
    findings = Baseline.fit(
        change(TRAINING, 0), model=model, target="bad", holdout=held_out, **options
    ).findings
    # This model rests on two inputs, and is rightly asked about both.
    return findings[~findings["variable"].isin(["debt", "late"])]


def grades(findings):
    return findings.fillna("")[["kind", "variable", "grade"]].to_numpy().tolist()


def test_an_honest_model_has_no_leak():
    def honest(table, part):
        return table.assign(ref=table.index + 10_000 * part, at=f"2026-0{part + 1}-01")

    assert grades(audit(honest, id="ref", time="at")) == []


def test_an_input_that_is_blank_for_one_outcome():
    findings = audit(lambda table, _: table.assign(closed_on=table["age"].where(table["bad"] == 1)))
    assert grades(findings) == [["alone", "closed_on", "leak"]]
    assert "Whether it is blank" in findings["message"].iloc[0]


def test_a_level_that_holds_only_events():
    findings = audit(
        lambda t, _: t.assign(note=np.where((t["bad"] == 1) & (t["noise"] < 0.4), "sued", "none"))
    )
    assert grades(findings) == [["alone", "note", "review"]]


def test_a_model_that_collapses_without_inputs_that_say_nothing_alone():
    def hidden(table, _):
        return table.assign(sign=np.where(table["noise"] < 0.5, table["bad"], 1 - table["bad"]))

    findings = audit(hidden, model=lambda t: np.where(t["noise"] < 0.5, t["sign"], 1 - t["sign"]))
    assert sorted(grades(findings)) == [["collapse", "noise", "leak"], ["collapse", "sign", "leak"]]


def test_keys_and_times_that_separate_the_classes():
    def collected(table, part):
        hours = pd.to_timedelta(np.where(table["bad"], 9, 15) + 24 * (table.index % 5 + 9 * part), "h")
        return table.assign(
            ref=table["bad"] * 1e6 + table.index + 10_000 * part, at=pd.Timestamp("2026-01-01") + hours
        )

    findings = audit(collected, id="ref", time="at")
    assert grades(findings) == [["key", "ref", "leak"], ["key", "at", "leak"]]
    assert findings["message"].iloc[1].startswith("The time of day")


def test_a_holdout_that_overlaps_training_or_is_not_later():
    assert grades(audit(holdout=pd.concat([HOLDOUT, TRAINING[:500]]))) == [["overlap", "", "leak"]]
    assert grades(audit(lambda t, _: t.assign(ref=t.index), id="ref")) == [["overlap", "ref", "leak"]]
    days = pd.date_range("2026-01-01", periods=10)
    assert grades(audit(lambda t, _: t.assign(at=days[t.index % 10]), time="at")) == [
        ["order", "at", "review"]
    ]


def test_rows_that_repeat_by_chance_are_no_overlap():
    assert grades(audit(model=lambda table: table["late"] / 10, inputs=["late", "job"])) == []


def test_a_memorised_or_useless_model():
    inputs = ["debt", "late", "noise"]
    forest = RandomForestClassifier(20, random_state=0).fit(TRAINING[inputs], TRAINING["bad"])
    assert ["gap", "", "review"] in grades(audit(model=forest))
    assert grades(audit(model=lambda table: table["noise"])) == [["trivial", "", "review"]]
