"""The docs name all that there is, and their examples run."""

import re
import shlex
from pathlib import Path

import pytest

from ssa.cli import main
from ssa.config import Config, Reading
from ssa.core.thresholds import Thresholds
from ssa.demo.project import create
from tests.project import Project, ssa

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(language):
    return [
        block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)
    ]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = Project(create(tmp_path_factory.mktemp("demo")).parent)
    project.ssa("baseline")
    project.run()
    return project


def test_every_command_key_and_table_is_documented(demo):
    assert [name for name in main.commands if f"`ssa {name} " not in text("commands.md")] == []
    keys = {*Config.model_fields, *Reading.model_fields, *Thresholds.model_fields}
    assert [key for key in keys if f"`{key}`" not in text("config.md")] == []
    assert [name for (name,) in demo.rows("SHOW TABLES") if f"`{name}`" not in text("tables.md")] == []


def test_links_lead_somewhere():
    for page, path in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
            linked = path.parent / target if target else path
            assert linked.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_examples_run_in_the_demos_folder(demo, monkeypatch):
    monkeypatch.chdir(demo.folder)
    for code in blocks("python"):
        exec(code, {})
    for query in blocks("sql"):
        assert demo.sql(query), query
    for line in "".join(blocks("sh")).splitlines():
        if line.startswith("ssa "):
            ssa(*shlex.split(line)[1:])
    for example in blocks("yaml"):
        base = "" if example.startswith("name:") else demo.config.read_text()
        Path("example.yaml").write_text(f"{base}{example}store: example\n")
        ssa("baseline", "example.yaml")
        ssa("run", "example.yaml", "incoming/2026-12-01.csv")
