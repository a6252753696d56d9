"""The package as users install it, run outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy
from ruamel.yaml import YAML

from tests.conftest import SECRET, eventually, free_port, program
from tests.loans import loans, risk
from tests.project import Project

ROOT = Path(__file__).parents[2]
UV = os.environ.get("UV", "uv")


def call(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(requirement, folder):
    """Into a new environment, with the locked versions of the dependencies alone."""
    pins = folder / "pins.txt"
    call(UV, "export", "--frozen", "--no-emit-project", "--no-hashes", "-o", pins, cwd=ROOT)
    call(UV, "venv", "--python", sys.executable, folder / "env")
    call(UV, "pip", "install", "--python", folder / "env", "--constraint", pins, requirement)
    return folder / "env" / "bin"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, as a git repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(
        ROOT, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache")
    )
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]:
        call(*git, *command)
    return folder


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(UV, "build", "--out-dir", folder, cwd=repository)
    [wheel] = folder.glob("*.whl")
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    sources = (path for path in (ROOT / "ssa").rglob("*") if path.is_file() and path.suffix != ".pyc")
    assert shipped == {path.relative_to(ROOT).as_posix() for path in sources}
    return install(wheel, folder)


@pytest.fixture
def from_git(repository, tmp_path_factory):
    return install(f"git+{repository.as_uri()}", tmp_path_factory.mktemp("git"))


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_the_demo_tells_its_story_beside_a_users_own_flows_and_tasks(source, request, tmp_path):
    for package in "flows", "tasks":
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit('the user owns this package')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    shown = call(request.getfixturevalue(source) / "ssa", "demo", cwd=tmp_path, env=environment)
    assert "generated" in shown

    demo = Project(tmp_path / "ssa-demo")
    statuses = demo.statuses()
    assert len(statuses) == 92 + 3
    calm = {batch: status for batch, status in statuses.items() if "2026-10-18" < batch < "2026-12"}
    assert {batch for batch, status in calm.items() if status != "ok"} == {"2026-11-17"}
    assert {statuses[f"2026-10-{day}"] for day in range(12, 19)} == {"warning"}
    advice = dict(demo.rows("SELECT batch, action FROM refresh_advice"))
    weeks = ["2026-10-18", "2026-11-29", "2026-12-27"]
    assert [advice[week] for week in weeks] == ["keep", "recalibrate", "retrain"]
    assert "ok" not in {status for batch, status in statuses.items() if batch >= "2026-12-10"}
    harmless = demo.rows("SELECT DISTINCT variable FROM drift WHERE drifted AND batch LIKE '2026-11-0_'")
    assert harmless == [("LOAN",)]
    alerts = set(demo.alerts("kind", "resolution"))
    ended = "Baseline 2 was taken."
    assert {kind for kind, resolution in alerts if resolution == ended} == {"drift", "refresh"}
    assert ("feed", "Gone by 2026-11-18.") in alerts
    months = demo.rows("SELECT status FROM evaluations WHERE cadence = 'monthly' ORDER BY batch")
    assert months == [("ok",), ("critical",), ("critical",)]
    assert demo.rows("SELECT DISTINCT winner FROM challenges") == [("challenger",)]
    assert demo.run()["batches"] == []


@pytest.fixture
def database():
    """A PostgreSQL server on loopback, which refuses to run as root."""
    folders = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
    initdb, user, port = Path(program("initdb", folders)), None if os.geteuid() else "nobody", free_port()
    with tempfile.TemporaryDirectory() as home:
        shutil.chown(home, user or os.geteuid())
        call(initdb, "--auth=trust", "--username=ssa", "--no-sync", home, user=user, cwd=home)
        control = [initdb.with_name("pg_ctl"), "-D", home, "-l", f"{home}/log"]
        call(*control, "-o", f"-h 127.0.0.1 -p {port} -k {home}", "start", user=user, cwd=home)
        yield f"postgresql+psycopg://ssa:{SECRET}@127.0.0.1:{port}/postgres"
        call(*control, "-m", "immediate", "stop", user=user, cwd=home)


@pytest.fixture
def image(tmp_path):
    """The Dockerfile's own steps, in a folder. Those that need root, or fetch uv, are left out."""
    places = {"/opt/ssa": tmp_path / "opt", "/src": tmp_path / "src", "/home/monitor": tmp_path / "home"}
    path = os.pathsep.join([f"{sys.base_prefix}/bin", str(Path(shutil.which(UV)).parent), os.defpath])
    environment, directives = os.environ | {"PATH": path}, {}
    for line in (ROOT / "docker/Dockerfile").read_text().splitlines():
        word, _, rest = line.partition(" ")
        directives[word] = rest
        if word == "WORKDIR":
            places[rest].mkdir()
        elif word == "COPY" and not rest.startswith("--from"):
            *sources, target = rest.split()
            call(
                "cp", "-r", *(ROOT / source for source in sources), target, cwd=places[directives["WORKDIR"]]
            )
        elif word == "ENV":
            name, value = rest.replace("$PATH", path).replace("/opt/ssa", str(places["/opt/ssa"])).split("=")
            environment[name] = value
        elif word == "RUN" and rest.startswith("uv "):
            call("sh", "-c", rest, cwd=places[directives["WORKDIR"]], env=environment)
    assert directives["USER"] != "root"
    return json.loads(directives["CMD"]), {"cwd": places[directives["WORKDIR"]], "env": environment}


def test_the_image_and_its_compose_file_monitor_a_database_table(image, database, project):
    (command, inside), port, today = image, free_port(), datetime.now(UTC).date()
    given = os.environ | {"SSA_PROJECT": str(project.folder), "SSA_PASSWORD": "word"}
    composed = call(program("docker-compose"), "-f", ROOT / "docker/compose.yaml", "config", env=given)
    services = YAML(typ="safe").load(composed)["services"]
    ports = [str(port) for service in services.values() for port in service.get("ports", [])]
    assert ["127.0.0.1" in port for port in ports] == [True]

    def here(text):
        """With no containers, each service is a process on loopback."""
        text = re.sub(r"0\.0\.0\.0|prefect(?=:)", "127.0.0.1", text.replace("4200", str(port)))
        return text.replace("/project", str(project.folder)).replace("/home/monitor", str(inside["cwd"]))

    def options(service, **more):
        declared = {name: here(value) for name, value in services[service]["environment"].items()}
        return inside | {
            "env": inside["env"] | declared | {"PREFECT_HOME": str(inside["cwd"] / ".prefect")} | more
        }

    def start(service):
        return subprocess.Popen([here(part) for part in services[service]["command"]], **options(service))

    days = [today - timedelta(back) for back in (3, 2, 1, 0)]
    rows = pd.concat(loans(300, n, pd.Timestamp(day) + pd.Timedelta(hours=23)) for n, day in enumerate(days))
    rows.assign(score=risk).to_sql(
        "scored rows", database, index=False, dtype={"debt": sqlalchemy.Numeric(9, 3)}
    )
    loans(1000).assign(score=risk).to_csv(project.folder / "train.csv", index=False)
    project.configure(model=None, holdout=None, forecast="score", time="at", schedule={"settle": 0})
    call(UV, "pip", "install", "psycopg[binary]", **inside)

    with ExitStack() as running:
        running.callback(running.enter_context(start("prefect")).terminate)
        check = [here(part) for part in services["prefect"]["healthcheck"]["test"][1:]]
        eventually(lambda: subprocess.run(check, capture_output=True, **inside).returncode == 0)
        monitor = options("monitor", SSA_DATABASE_URL=database)
        call("python", "-m", "flows.baseline", project.config, **monitor)
        call(*map(here, command), "scored rows", days[0], **monitor)
        assert project.rows("SELECT batch, rows, status FROM batches ORDER BY day") == [
            (str(day), 300, "ok") for day in days[:3]
        ]
        for module in "flows.monthly_review", "flows.evaluate":
            call("python", "-m", module, project.config, **monitor)
        project.deliver("today.csv", loans(300, 9, today).assign(score=risk))
        running.callback(running.enter_context(start("monitor")).terminate)
        eventually(lambda: str(today) in project.statuses())
