"""The package as users install it, run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ssa.flows.server import temporary_server
from tests.loans import loans, risk
from tests.project import Project

ROOT = Path(__file__).parents[1]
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
    for own in "flows", "tasks":
        (tmp_path / own).mkdir()
        (tmp_path / own / "__init__.py").write_text("raise SystemExit('the user owns this package')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    shown = call(request.getfixturevalue(source) / "ssa", "demo", cwd=tmp_path, env=environment)
    assert "generated" in shown

    demo = Project(tmp_path / "ssa-demo")
    statuses = demo.statuses()
    assert len(statuses) == 92 + 3
    assert {batch for batch, status in statuses.items() if status != "ok" and batch < "2026-12"} == {
        "2026-11-17"
    }
    assert {status for batch, status in statuses.items() if batch >= "2026-12-10"} == {"critical"}
    harmless = demo.rows("SELECT DISTINCT variable FROM drift WHERE drifted AND batch < '2026-11-10'")
    assert harmless == [("LOAN",)]
    alerts = sorted(set(demo.alerts("kind", "resolution")))
    ended = "Baseline 2 was taken."
    assert alerts == [("drift", ended), ("feed", "Gone by 2026-11-18."), ("refresh", ended)]
    months = demo.rows("SELECT status FROM evaluations WHERE cadence = 'monthly' ORDER BY batch")
    assert months == [("ok",), ("ok",), ("critical",)]
    assert demo.rows("SELECT DISTINCT winner FROM challenges") == [("challenger",)]
    assert demo.run()["batches"] == []


def test_the_site_flows_run_against_the_installed_wheel(from_wheel, tmp_path):
    site, drop, project = tmp_path / "site", tmp_path / "drop", Project(tmp_path / "project")
    for folder in "flows", "tasks":
        shutil.copytree(ROOT / folder, site / folder)
    drop.mkdir()
    loans(500, 1, "2026-03-01").assign(score=risk).to_csv(drop / "day.csv", index=False)
    loans(1000).assign(score=risk).to_csv(project.folder / "train.csv", index=False)
    project.configure(model=None, holdout=None, forecast="score", time="at")
    image = json.loads((ROOT / "docker/Dockerfile").read_text().rpartition("CMD ")[2])
    with temporary_server() as url:
        for module, *rest in (
            ["flows.baseline"],
            [image[2], drop],
            ["flows.monthly_review"],
            ["flows.evaluate"],
        ):
            environment = os.environ | {"PREFECT_API_URL": url}
            call(from_wheel / "python", "-m", module, project.config, *rest, cwd=site, env=environment)
    assert project.statuses() == {"2026-03-01": "ok", "2026-03": "ok"}
