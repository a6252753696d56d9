"""The docs name all that there is, and their examples run."""

import re
import shlex
from inspect import isfunction
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from ssa import Monitor
from ssa.cli import main
from ssa.config import Config, detectors
from ssa.config.explain import Sensitivity
from ssa.config.monitor import Costs, Outcomes, Schedule, StoredReasons
from ssa.config.recipe import Reading
from ssa.config.thresholds import Thresholds
from ssa.decision.advice import ADVICE_RULES
from ssa.decision.fixed import FIXED_RULES
from ssa.decision.outcomes import OUTCOME_RULES, WAITING_RULES
from ssa.decision.rules import RULES
from ssa.demo.project import create, retrain
from tests.project import Project, ssa

ROOT = Path(__file__).parents[2]
FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = {path.name: path for path in FILES}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(language):
    return [
        block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)
    ]


def table(page, first_heading):
    """The cells of the table whose header starts so."""
    body = re.search(rf"^\| {re.escape(first_heading)} .*\n.*\n((?:\|.*\n)+)", text(page), re.MULTILINE)[1]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in body.splitlines()]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = Project(create(tmp_path_factory.mktemp("demo")).parent)
    project.ssa("baseline")
    project.run()
    project.ssa("evaluate")
    retrain(project.config)
    return project


def test_every_command_key_and_table_is_documented(demo):
    assert [name for name in main.commands if f"`ssa {name} " not in text("commands.md")] == []
    keys = [
        key
        for kind in [Config, Reading, Thresholds, Sensitivity, StoredReasons, Outcomes, Costs, Schedule]
        for key in kind.model_fields
    ]
    manual = "".join(map(text, ["config.md", "reasons.md", "outcomes.md", "operations.md", "files.md"]))
    assert [key for key in keys if f"`{key}`" not in manual] == []
    kinds = [detectors.Fuzzy, detectors.AnyOf, detectors.Burst, detectors.Lookup, detectors.Compound]
    assert [
        key for kind in kinds for key in kind.model_fields if f"`{key}`" not in text("detectors.md")
    ] == []
    assert [name for (name,) in demo.rows("SHOW TABLES") if f"`{name}`" not in text("tables.md")] == []


def test_every_method_of_monitor_is_documented():
    methods = [name for name, member in vars(Monitor).items() if isfunction(member) and name[0] != "_"]
    section = text("python.md").partition("## `Monitor`")[2]
    assert [name for name in methods if f"`{name}(" not in section] == []


@pytest.mark.parametrize(
    ("column", "rules"),
    [
        ("drift.rule", RULES),
        ("evaluations.rule", WAITING_RULES + OUTCOME_RULES),
        ("refresh_advice.rule", ADVICE_RULES),
    ],
)
def test_the_documented_rules_are_the_codes_in_order(column, rules):
    page = "refresh.md" if rules is ADVICE_RULES else "method.md"
    documented = [(name, status) for name, status, _ in table(page, f"`{column}`")]
    assert documented == [(rule.name, rule.status) for rule in rules]


def test_the_documented_fixed_rules_are_the_codes_in_order():
    documented = [(name, status) for name, status, _ in table("method.md", "Fixed rule")]
    assert documented == [(rule.name, rule.status) for rule in FIXED_RULES]


def test_the_walk_through_shows_what_its_query_returns(demo):
    query = re.search(r"```sql\n(.*?)```", text("method.md"), re.DOTALL)[1]
    shown = [(*row[:4], pytest.approx(float(row[4]), abs=0.015)) for row in table("method.md", "variable")]
    assert [row[:5] for row in demo.rows(query)] == shown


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
        if line.startswith("ssa ") and not line.startswith("ssa serve "):  # that one never ends
            ssa(*shlex.split(line)[1:], status=3 if "--fail-on" in line else 0)  # the demo has a broken feed
    for example in blocks("yaml"):
        yaml = YAML(typ="safe")
        yaml.dump(yaml.load(demo.config) | yaml.load(example) | {"store": "example"}, Path("example.yaml"))
        ssa("baseline", "example.yaml")
        ssa("run", "example.yaml", "incoming/2026-12-01.csv")
