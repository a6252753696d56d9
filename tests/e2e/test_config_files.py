"""Configs as editors and `ssa init` write them, and Prefect's own."""

import pytest

from ssa.config import Config
from ssa.config.validation import read_yaml
from ssa.flows import server
from ssa.pipeline.baselining.proposal import Setting, render


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_an_editor_saves_it(encoding, tmp_path):
    (tmp_path / "m.yaml").write_text(
        "name:\u00a0prêts\r\ntraining: a.csv\r\nforecast: f\r\n", encoding=encoding
    )
    assert Config.load(tmp_path / "m.yaml").name == "prêts"


def test_a_proposed_config_keeps_its_comments_and_its_odd_names(tmp_path):
    types = dict.fromkeys(["null", "007", "1e3", "a: b", "# c", "prêt", "no", "*"], "text")
    settings = [
        Setting("training", "my files/" * 20 + "a.csv", "The rows."),
        Setting("holdout", None, "Other rows.", example="holdout.csv"),
        Setting("types", types, "The types."),
    ]
    (tmp_path / "m.yaml").write_text(text := render(settings), encoding="utf-8")
    assert read_yaml(tmp_path / "m.yaml") == {"training": settings[0].value, "types": types}
    assert "# Other rows.\n# holdout: holdout.csv\n\n# The types.\ntypes:\n" in text


@pytest.mark.parametrize(
    ("name", "text", "configured"),
    [
        (".env", "export PREFECT_API_URL=http://127.0.0.1:4200/api", True),
        (".env", "# PREFECT_API_URL=http://127.0.0.1:4200/api\nprêt, not a variable", False),
        ("profiles.toml", '[profiles.p]\nPREFECT_API_URL = "http://127.0.0.1:4200/api"', True),
        ("prefect.toml", 'api.url = "http://127.0.0.1:4200/api"', True),
        ("pyproject.toml", '[tool.prefect.api]\nurl = "http://127.0.0.1:4200/api"', True),
        ("pyproject.toml", '[tool.prefect.logging]\nlevel = "INFO"', False),
        ("pyproject.toml", "not TOML", False),
    ],
)
def test_prefect_is_asked_only_if_its_files_name_an_api(name, text, configured, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    (tmp_path / name).write_text(text, encoding="cp1252")
    assert server.may_be_configured() == configured
