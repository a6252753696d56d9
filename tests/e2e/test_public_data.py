"""The examples in configs/, on the public data that they are written for."""

import gzip
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import datasets
from benchmarks.datasets import TARGET
from ssa import Baseline
from tests.project import Project


def example(name, folder):
    shutil.copytree(Path(__file__).parents[2] / "configs" / name, folder, dirs_exist_ok=True)
    runpy.run_path(str(folder / "prepare.py"))
    project = Project(folder)
    project.ssa("baseline")
    return project


@pytest.fixture(scope="module")
def hmeq(public_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hmeq")
    (folder / "hmeq.csv").symlink_to(public_data / "hmeq.csv")
    (folder / "quarters").symlink_to(public_data / "hmeq_quarters")
    project = example("hmeq", folder)
    project.run(folder / "unseen.csv")
    project.run()
    return project


def test_debtinc_and_delinq_lead_and_unseen_rows_are_ok(hmeq):
    assert hmeq.rows("SELECT variable FROM importance ORDER BY rank LIMIT 2") == [("DEBTINC",), ("DELINQ",)]
    assert hmeq.statuses()["unseen.csv"] == "ok"


def test_the_quarters_show_growing_drift(hmeq):
    assert hmeq.rows("SELECT count(*), min(rows) FROM batches WHERE batch LIKE '%HMEQPERF%'") == [(4, 3364)]
    drift = pd.DataFrame(hmeq.sql("FROM drift WHERE batch LIKE '%HMEQPERF%'")).pivot(
        index="batch", columns="variable"
    )
    for name in "LOAN", "MORTDUE", "VALUE", "YOJ":
        assert drift["ks"][name].is_monotonic_increasing
        assert drift["ks"][name].iloc[-1] > max(0.15, 3 * drift["ks"][name].iloc[0])
        assert drift["drifted"][name].iloc[-1]
    assert drift["ks"]["CLAGE"].max() < 0.05


def test_the_vanished_blanks_are_one_finding_and_one_alert(hmeq):
    findings = hmeq.sql("FROM data_findings WHERE kind LIKE '%blanks'")
    assert len(findings) == len({finding["batch"] for finding in findings}) == 4
    assert all(finding["message"].startswith("Blanks have vanished from 11 inputs") for finding in findings)
    assert [alert for alert in hmeq.alerts() if alert[0] == "feed"] == [("feed", None, "open")]


def test_a_2011_bike_model_is_monitored_by_day_and_month_through_2012(public_data, tmp_path):
    (tmp_path / "hour.csv").write_bytes(gzip.decompress((public_data / "bike_hour.csv.gz").read_bytes()))
    bike = example("bike", tmp_path)
    bike.run("--cadence", "monthly")
    assert bike.rows("SELECT task FROM baselines") == [("regression",)]
    assert bike.rows("SELECT variable FROM importance WHERE rank = 1") == [("hr",)]
    assert bike.rows("SELECT cadence, count(*), sum(rows) FROM batches GROUP BY 1 ORDER BY 1") == [
        ("daily", 366, 8734),
        ("monthly", 12, 8734),
    ]
    # Hurricane Sandy left one hour of 29 October and eleven of the 30th.
    sandy = bike.rows("SELECT status, judged_rows FROM batches WHERE batch LIKE '2012-10-%' ORDER BY day")
    assert [(status == "insufficient", rows) for status, rows in sandy[-3:]] == [
        (True, 1),
        (True, 12),
        (False, 36),
    ]
    [(july,)] = bike.rows("SELECT change FROM drift WHERE batch = '2012-07' AND variable = 'temp'")
    assert july.startswith("temp: Very High")
    assert bike.rows("SELECT DISTINCT drifted FROM drift WHERE variable = 'hr'") == [(False,)]

    # Demand grew in 2012 while the weather, and so the forecasts, stayed as they were.
    assert bike.rows("SELECT count(*) FROM drift WHERE variable = '(forecast)' AND drifted")[0][0] < 40
    bike.ssa("evaluate")
    assert bike.rows("SELECT DISTINCT status FROM evaluations WHERE cadence = 'monthly'") == [("critical",)]
    [message] = [
        text
        for kind, state, text in bike.alerts("kind", "state", "message")
        if (kind, state) == ("refresh", "open")
    ]
    assert "would remove" in message


def test_outcomes_open_a_refresh_on_the_quarters(hmeq):
    hmeq.ssa("evaluate")
    statuses = dict(hmeq.rows("SELECT batch, status FROM evaluations WHERE cadence = 'file'"))
    assert (statuses["unseen.csv"], statuses["quarters/HMEQPERF_4_Q4.csv"]) == ("ok", "critical")
    assert [
        "On its outcomes" in text for kind, text in hmeq.alerts("kind", "message") if kind == "refresh"
    ] == [True]


def audited(name, **changes):
    data = datasets.split(name)
    data = replace(data, **{part: getattr(data, part).assign(**changes) for part in ["training", "holdout"]})
    baseline = Baseline.fit(data.training, model=datasets.boosted(data), target=TARGET, holdout=data.holdout)
    return {(row.variable, row.grade) for row in baseline.findings.itertuples()}


@pytest.mark.parametrize("name", ["hmeq", "adult", "telco", "taiwan"])
def test_honest_models_have_no_leak(public_data, name):
    assert [finding for finding in audited(name) if finding[1] == "leak"] == []


def test_the_audit_finds_what_is_known_only_afterwards(public_data):
    def column(name, file, heading, **options):
        """A column that the benchmarks leave out, for the rows of their split."""
        values = pd.read_csv(public_data / file, **options)[heading].sample(frac=1, random_state=0)
        values = values.reset_index(drop=True)
        return audited(name, **{heading: values if values.dtype.kind == "i" else values.astype("category")})

    assert ("reservation_status", "leak") in column("hotel", "hotel_bookings.csv.gz", "reservation_status")
    assert ("duration", "review") in column("bank", "bank-additional-full.csv.gz", "duration", sep=";")

    def status(table):
        closed = (table[TARGET] == 1) & (table.index % 10 > 0) | (table.index % 100 == 0)
        return pd.Categorical(np.where(closed, "closed", "active"))

    assert ("account_status", "leak") in audited("telco", account_status=status)
