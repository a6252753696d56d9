"""Detectors on their own, from Python and the command line."""

import json

import pandas as pd
import pytest
from ruamel.yaml import YAML

import ssa
from tests import project
from tests.logins import DETECTORS, MANAGERS, by_hand, logins
from tests.unit.detectors.samples import BURST, at, scores


def test_the_headers_case_and_padding_make_no_difference():
    table = at(range(5), today=1).rename(columns=lambda name: f" {name.upper()}")
    assert scores(table, BURST | {"when": "today = 1"}) == [0, 0, 0, 0, 0.3]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_the_command_needs_only_detectors(tmp_path, name):
    events = logins(200, 0)
    events.to_csv(tmp_path / "events.csv", index=False)
    MANAGERS.to_csv(tmp_path / "staff.csv", index=False)
    settings = {"time": "ts", "detectors": DETECTORS, "side_tables": {"managers": "staff.csv"}}
    YAML(typ="safe").dump(settings, tmp_path / "rules.yaml")
    command = ["detect", tmp_path / "rules.yaml", tmp_path / "events.csv", "--rules", "-o"]
    told = json.loads(project.ssa(*command, tmp_path / name, "--json").stdout)
    written = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(tmp_path / name).set_index("event")
    expected = by_hand(events)
    pd.testing.assert_frame_equal(written[list(DETECTORS)], expected, check_dtype=False)
    assert told["hits"] == (expected > 0).sum().to_dict()
    assert set(written["burst_rule"].dropna()) <= {"3 or more within 2 hours", "6 or more within 5 hours"}
    assert "overwrite" in project.ssa(*command, tmp_path / "events.csv", status=2).stderr


def test_padding_and_a_row_of_units_change_no_score(tmp_path):
    table = logins(150, seed=3)
    padded = table.assign(user=table["user"].where(table.index % 3 > 0, " " + table["user"]))
    names, rows = padded.rename(columns={"ts": "TS "}).to_csv(index=False).split("\n", 1)
    (tmp_path / "events.csv").write_text(f"{names}\n,yyyy-mm-dd,,,,%\n{rows}")
    (tmp_path / "managers.csv").write_text(MANAGERS.to_csv(index=False).replace(",", ", "))
    result = ssa.detect(
        tmp_path / "events.csv", DETECTORS, time="ts", side_tables={"managers": tmp_path / "managers.csv"}
    )
    pd.testing.assert_frame_equal(result.set_index("event")[list(DETECTORS)], by_hand(table))


def test_a_named_index_is_read_and_stays_the_index():
    table = at(range(5))
    indexed = table.set_index(list(table.columns[:1]))
    assert scores(indexed, BURST) == scores(table, BURST) == [0, 0, 0, 0, 0.3]
