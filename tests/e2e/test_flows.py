"""The flows, on a real Prefect server."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import joblib
import numpy as np
import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import ArtifactFilter, DeploymentFilter
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from flows.retrain import retrain_and_challenge
from ssa import ConfigError, SsaError, flows
from ssa.config import Config
from ssa.flows import serving
from ssa.flows.server import temporary_server
from ssa.pipeline.monitoring import ingest
from ssa.tasks import running
from tests.loans import drifted, loans
from tests.project import Project


@pytest.fixture(scope="module")
def api():
    with temporary_server() as url:
        yield url


@pytest.fixture
def client(api, monkeypatch):
    monkeypatch.setattr(running, "RETRY_DELAYS", [0.01, 0.01])
    with get_client(sync_client=True) as client:
        yield client


def reports(client, key):
    return [
        artifact.data
        for artifact in client.read_artifacts(artifact_filter=ArtifactFilter(key={"any_": [key]}))
    ]


def test_both_routes_write_the_same_rows_and_each_flow_run_has_a_report(tmp_path, api, client, monkeypatch):
    results = []
    for url in "", api:
        monkeypatch.setenv("PREFECT_API_URL", url)
        project = Project(tmp_path / str(len(url))).start(name="Both_Routes", time="at")
        project.deliver("a.csv", drifted(300, day="2026-03-01").replace({"job": {"self": "<b>|[x](y)"}}))
        project.deliver("b.csv", loans(300))
        project.run(status=1)
        project.run("--cadence", "monthly")
        results.append(project.results())
        for kind in "baseline", "daily-drift", "monthly-review":
            assert len(reports(client, f"ssa-both-routes-{kind}")) == bool(url)
    for result in results:
        for row in result["batches"]:
            del row["day"]
    assert results[0] == results[1]
    [report] = reports(client, "ssa-both-routes-daily-drift")
    assert "| 2026-03-01 | 300 | critical |" in report
    assert "&#60;b&#62;&#124;&#91;x&#93;(y)" in report


@pytest.mark.parametrize(
    ("error", "tries"), [(OSError(5, "I/O error"), 3), (ConfigError("no"), 1), (KeyError(), 1)]
)
def test_only_io_errors_are_tried_again(project, client, monkeypatch, error, tries):
    project.start().deliver("a.csv", loans(200))
    calls = []

    def read_files(*_):
        calls.append(1)
        raise error

    monkeypatch.setattr(ingest, "read_files", read_files)
    with pytest.raises(SsaError if isinstance(error, KeyError) else type(error)):
        flows.daily_drift(str(project.config))
    assert len(calls) == tries


def test_an_api_in_a_profile_is_used_and_one_that_is_down_is_a_clear_error(project, api, tmp_path):
    project.start(name="profiled")
    command = [sys.executable, "-m", "ssa", "run", project.config]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for url, status in (api, 0), (f"http://127.0.0.1:{closed.getsockname()[1]}/api", 1):
            project.deliver(f"{status}.csv", loans(200, status))
            (tmp_path / "profiles.toml").write_text(
                f'active = "p"\n[profiles.p]\nPREFECT_API_URL = "{url}"\n'
            )
            retries = "0" if status else "5"  # a live server may be busy for a moment
            environment = os.environ | {"PREFECT_HOME": str(tmp_path), "PREFECT_CLIENT_MAX_RETRIES": retries}
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert done.returncode == status, done.stderr
    assert "does not answer" in done.stderr
    assert "Traceback" not in done.stderr
    with get_client(sync_client=True) as client:
        assert len(reports(client, "ssa-profiled-daily-drift")) == 1


def test_the_whole_way_round(project, api, client, monkeypatch):
    """Drift, late outcomes, a refresh alert, retraining, a winning challenger, and a new baseline."""
    inputs = ["debt", "late", "age", "noise"]
    model = LogisticRegression(max_iter=2000).fit(loans(3000, 1001)[inputs], loans(3000, 1001)["bad"])
    joblib.dump(model, project.folder / "model.joblib")
    deployment = retrain_and_challenge.to_deployment("site").apply()
    monkeypatch.setenv("PREFECT_API_URL", api)
    project.start(
        name="round", model="model.joblib", id="ref", time="at", labels="outcomes/*", retrain="retrain/site"
    )

    book = loans(4500, 7, np.repeat(["2026-03-01", "2026-03-02", "2026-03-03"], 1500)).assign(ref=range(4500))
    book["debt"] += 5  # a harder mix, which asks for no refresh by itself
    book["bad"] = (np.random.default_rng(0).random(4500) < expit((35 - book["age"]) / 8)).astype(int)
    project.deliver("march.csv", book.drop(columns="bad"))
    project.run()
    assert {kind for kind, *_ in project.alerts()} == {"drift"}

    def started():
        return client.read_flow_runs(deployment_filter=DeploymentFilter(id={"any_": [deployment]}))

    for day, rows in book.groupby("at"):
        project.tell(f"{day}.csv", rows[["ref", "bad"]])
        project.ssa("evaluate")
    assert [alert for alert in project.alerts() if alert[0] == "refresh"] == [("refresh", None, "open")]
    [run] = started()
    assert len(reports(client, "ssa-round-evaluation")) == 3

    retrain_and_challenge(**run.parameters)
    assert project.rows("SELECT DISTINCT records, winner FROM challenges") == [(1500, "challenger")]
    project.configure(model="challenger.joblib", training="challenger.parquet", holdout=None).ssa("baseline")
    project.ssa("evaluate")
    assert project.json("alerts") == []
    assert project.rows("SELECT DISTINCT baseline FROM performance") == [(1,)]

    query = {"filter": {"event": {"name": ["ssa.refresh.opened"]}, "resource": {"id": ["ssa.monitor.round"]}}}
    for _ in range(60):  # events are stored in the background
        if events := httpx.post(f"{api}/events/filter", json=query).json()["events"]:
            break
        time.sleep(0.5)
    assert ["would remove" in event["payload"]["message"] for event in events] == [True]
    assert len(started()) == 1


def test_the_sites_flows_deploy_and_a_worker_runs_one(project, api, client):
    root = Path(__file__).parents[2]
    for folder in "flows", "tasks":
        shutil.copytree(root / folder, project.folder / folder)
    site = (root / "prefect.yaml").read_text().replace("ssa-demo/monitor.yaml", "monitor.yaml")
    (project.folder / "prefect.yaml").write_text(site)
    project.start(name="site").deliver("a.csv", loans(300))

    def prefect(*arguments):
        environment = os.environ | {"PREFECT_API_URL": api, "PYTHONPATH": str(root)}
        command = [sys.executable, "-m", "prefect", "--no-prompt", *arguments]
        subprocess.run(command, cwd=project.folder, env=environment, check=True, timeout=300)

    prefect("work-pool", "create", "ssa", "--type", "process")
    prefect("deploy", "--all")
    names = ["ssa-baseline", "fetch-and-monitor", "ssa-evaluate", "ssa-monthly-review", "retrain"]
    deployments = {name: client.read_deployment_by_name(f"{name}/site") for name in names}
    assert [len(deployment.schedules) for deployment in deployments.values()] == [0, 1, 1, 1, 0]
    client.create_flow_run_from_deployment(deployments["fetch-and-monitor"].id)
    prefect("worker", "start", "--pool", "ssa", "--run-once")
    assert project.statuses() == {"incoming/a.csv": "ok"}
    for deployment in deployments.values():
        client.delete_deployment(deployment.id)


@pytest.mark.parametrize(
    ("error", "cause"), [(ConfigError("Set `id`."), "Set `id`"), (KeyError("debt"), "KeyError")]
)
def test_a_scheduled_run_that_fails_gives_its_error_to_an_alert(project, client, monkeypatch, error, cause):
    def read_files(*_):
        raise error

    path = str(project.start(schedule={"settle": 0}).config)
    project.deliver("a.csv", loans(200))
    monkeypatch.setattr(ingest, "read_files", read_files)
    monkeypatch.setattr(serving, "_log_to_stderr", lambda: None)
    with pytest.raises(SsaError if isinstance(error, KeyError) else type(error)):
        serving.scheduled.with_options(on_failure=[serving._alarm(path, Config.load(path))])(path)
    [(message,)] = project.alerts("message")
    assert message.startswith(f"A scheduled run failed: {cause}. ")


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [({}, "false 1 false false"), ({"PREFECT_SERVER_ANALYTICS_ENABLED": "true"}, "true None false false")],
)
def test_usage_reporting_is_off_unless_turned_on(chosen, expected):
    names = [
        "PREFECT_SERVER_ANALYTICS_ENABLED",
        "DO_NOT_TRACK",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY",
        "GX_ANALYTICS_ENABLED",
    ]
    code = f"import os, sys, ssa.flows; assert 'prefect' not in sys.modules; print(*map(os.getenv, {names}))"
    environment = {name: value for name, value in os.environ.items() if name not in names} | chosen
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == expected
    )
