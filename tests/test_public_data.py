"""The examples in configs/, on the public data that they are written for."""

import gzip
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.project import Project


def example(name, folder):
    shutil.copytree(Path(__file__).parents[1] / "configs" / name, folder, dirs_exist_ok=True)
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
