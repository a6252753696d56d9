"""The commands: help, exit statuses, messages, and `init`."""

import json
import os
import re
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ssa.cli import main
from ssa.config import Config
from tests.loans import drifted, loans, risk
from tests.project import ssa


@pytest.mark.parametrize("command", main.commands)
def test_every_command_has_help_with_an_example(command):
    assert f"Example:\n    ssa {command}" in ssa(command, "--help").stdout


def test_help_imports_no_pandas():
    timings = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ssa", "--help"], capture_output=True, text=True
    )
    assert "Usage: ssa" in timings.stdout
    assert "pandas" not in timings.stderr


def test_drift_is_a_result_unless_asked_to_fail(project):
    project.start().deliver("a.csv", drifted(300))
    result = project.ssa("run")
    assert "debt: Very High" in result.stdout
    assert "Reading 1 file" in result.stderr
    project.deliver("b.csv", drifted(300, 1))
    project.ssa("run", "--fail-on", "critical", status=3)
    project.deliver("c.csv", loans(300).assign(noise=5))
    project.ssa("run", "--fail-on", "critical")
    project.deliver("d.csv", loans(300).assign(noise=6))
    project.ssa("run", "--fail-on", "warning", status=3)


def test_named_files_are_run_alone_and_once(project, monkeypatch):
    project.start().deliver("a.csv", loans(200))
    project.deliver("b.csv", loans(200, 1))
    monkeypatch.chdir(project.folder / "incoming")
    assert [batch["batch"] for batch in project.run("b.csv")["batches"]] == ["incoming/b.csv"]
    assert [batch["batch"] for batch in project.run()["batches"]] == ["incoming/a.csv"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"treshold": 0.5}, "unknown key 'treshold'. Did you mean 'threshold'?"),
        ({"alerts": {"psi_warn": 1}}, "alerts: unknown key 'psi_warn'. Did you mean 'psi_warning'?"),
        ({"model": None}, "set `model`, or `forecast`"),
        ({"training": None}, "training: this key is required"),
        ({"timezone": "Mars/Olympus"}, "not a time zone"),
        ({"name": "../up"}, "name:"),
        ({}, "no baseline yet. Run `ssa baseline`"),
    ],
)
def test_a_bad_config_exits_with_2_and_the_mend(project, settings, message):
    result = project.configure(**settings).ssa("run", status=2)
    assert message in result.stderr
    assert not result.stdout


def test_users_text_stays_text_on_the_terminal(project):
    project.start().deliver("a.csv", loans(300).assign(job="[/red]\x1b[2J'; DROP"))
    shown = project.ssa("run").stdout + project.ssa("sql", "SELECT chr(27) || '[bold]'").stdout
    assert "[/red]" in shown
    assert "\\x1b[bold]" in shown
    assert "\x1b" not in shown


def test_a_model_may_live_beside_the_config_and_print(project):
    (project.folder / "house_model.py").write_text(
        "def score(frame):\n    print('hello')\n    return frame['late']\n"
    )
    project.start(model="house_model:score")
    assert project.json("baseline")["importance"][0]["variable"] == "late"


@pytest.mark.parametrize(("days", "cadence"), [(20, "daily"), (700, "monthly")])
def test_init_proposes_a_config_that_runs(project, monkeypatch, days, cadence):
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(2000) % days, "D")
    table = loans(2000, day=dates.strftime("%d/%m/%Y")).assign(loan_id=range(2000), zip=[1000, 2000] * 1000)
    table["branch: no"] = ["007", "7"] * 1000
    monkeypatch.chdir(project.folder)
    table.to_csv("train.csv", index=False)
    shown = ssa("init", "train.csv", "--model", "tests.loans:risk", "--target", "bad").stdout
    config = Config.load("monitor.yaml")
    assert (config.id, config.time, config.cadence) == ("loan_id", "at", cadence)
    assert (config.types["zip"], config.types["branch: no"], config.types["debt"]) == (
        "category",
        "text",
        "number",
    )
    assert (risk(table) >= config.threshold).mean() == pytest.approx(table["bad"].mean(), abs=0.01)
    assert all(word in shown for word in ["loan_id", cadence, "category: zip", str(config.threshold)])

    project.ssa("baseline")
    project.deliver("a.csv", table[:300].assign(at="03/04/2026"))
    project.run()
    assert project.statuses() == {"2026-04-03" if cadence == "daily" else "2026-04": "ok"}
    assert "already exists" in ssa("init", "train.csv", status=2).stderr


def test_init_finds_logged_forecasts_and_writes_paths_from_the_config(tmp_path):
    loans(500).assign(prediction=risk).to_parquet(tmp_path / "train.parquet")
    output = tmp_path / "conf" / "monitor.yaml"
    report = json.loads(
        ssa("init", tmp_path / "train.parquet", "--target", "bad", "-o", output, "--json").stdout
    )
    assert (report["inferred"]["forecast"], Config.load(output).training) == (
        "prediction",
        "../train.parquet",
    )
    assert "surrogate that explains 9" in ssa("baseline", output).stdout


def test_init_says_why_amounts_were_read_as_text(tmp_path):
    table = loans(200).assign(
        fee=["€1", *(f"${n % 50}.50" for n in range(199))], term=["unknown", *range(49)] * 4
    )
    table.to_csv(tmp_path / "train.csv", index=False)
    assert "Read as text" in ssa("init", tmp_path / "train.csv", "-o", tmp_path / "m.yaml").stdout
    assert "fee has '$0.50' and term has 'unknown'" in (tmp_path / "m.yaml").read_text()


def test_init_ignores_a_column_of_lists(tmp_path):
    loans(200).assign(prediction=risk, tags=[["a", "b"]] * 200).to_parquet(tmp_path / "train.parquet")
    ssa("init", tmp_path / "train.parquet", "-o", tmp_path / "m.yaml")
    assert Config.load(tmp_path / "m.yaml").ignore == ("tags",)


def test_init_refuses_no_rows_and_an_unknown_target(tmp_path):
    command = "init", tmp_path / "train.csv", "-o", tmp_path / "m.yaml"
    loans(200)[:0].to_csv(tmp_path / "train.csv", index=False)
    assert "it has no rows" in ssa(*command, status=1).stderr
    loans(200).to_csv(tmp_path / "train.csv", index=False)
    assert "Did you mean 'bad'" in ssa(*command, "--target", "badd", status=2).stderr


def test_init_is_told_what_training_leaves_in_doubt(tmp_path):
    table = loans(500, day=["03/04/2026", "04/04/2026"] * 250).assign(prediction=risk)
    table.to_csv(tmp_path / "train.csv", index=False)
    arguments = "init", tmp_path / "train.csv", "-o", tmp_path / "monitor.yaml"
    assert "may be day/month or month/day" in ssa(*arguments, status=1).stderr
    ssa(*arguments, "--time-format", "%d/%m/%Y", "--decimal", ".")
    assert Config.load(tmp_path / "monitor.yaml").reading.time_format == "%d/%m/%Y"


def test_days_share_a_line_only_if_they_tell_of_the_same_variables(project):
    project.start(time="at")
    for day, blank in enumerate(["debt", "debt", "late", *[None] * 6], 1):
        rows = loans(500, day, f"2026-03-0{day}")
        project.deliver(f"{day}.csv", rows.assign(**{blank: None}) if blank else rows)
    shown = project.ssa("run").stdout
    assert re.findall(r"^(to )?2026-03-0(\d)", shown, re.MULTILINE) == [
        ("", "1"),
        ("to ", "2"),
        ("", "3"),
        ("", "4"),
        ("to ", "9"),
    ]


def test_a_run_with_nothing_pending_imports_neither_prefect_nor_great_expectations(project):
    project.start().deliver("a.csv", loans(300))
    project.run()
    command = [sys.executable, "-X", "importtime", "-m", "ssa", "run", project.config]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        api = {"PREFECT_API_URL": f"http://127.0.0.1:{listener.getsockname()[1]}/api"}
        imported = subprocess.run(
            command, env=os.environ | api, capture_output=True, text=True, check=True
        ).stderr
    assert [name for name in ["duckdb", "prefect", "great_expectations"] if f" {name}\n" in imported] == [
        "duckdb"
    ]
