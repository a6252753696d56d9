"""Which partitions are due, given the ledger."""

from datetime import UTC, datetime

import pandas as pd
import pytest

from ssa import ConfigError
from ssa.config import Config
from ssa.pipeline import deliveries
from ssa.store.ledger import Entry


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Config.load(name="loans", forecast="score", training="train.csv", batches="**/*.csv")


def create(config, *names):
    for name in names:
        (config.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (config.folder / name).write_text("x\n1\n")


def due(config, ledger=(), named=()):
    return deliveries.pending(config, config.batches, named, dict(ledger), "settings", 2)


def test_files_come_in_natural_order_without_training_the_store_or_unfinished_ones(config):
    create(config, "part-10.csv", "part-2.csv", "train.csv", "ssa-data/a.csv", "_temporary/a.csv", "~a.csv")
    assert [arrival.partition.name for arrival in due(config)] == ["part-2.csv", "part-10.csv"]


def test_tables_come_in_the_order_given_and_once_each(config):
    tables = [pd.DataFrame({"x": [n]}) for n in [3, 1, 2, 1, 5, 4]]
    assert [arrival.source.table["x"][0] for arrival in due(config, named=tables)] == [3, 1, 2, 5, 4]


@pytest.mark.parametrize(
    ("stored", "named", "expected"),
    [
        ({}, (), []),
        ({"stamp": "older"}, (), ["digest"]),
        ({"settings": "other"}, (), [None]),
        ({"settings": "other", "baseline": 1}, (), []),
        ({"state": "rejected"}, (), []),
        ({"state": "rejected"}, ["a.csv"], [None]),
        ({"state": "rejected", "settings": "other", "baseline": 1}, (), [None]),
        ({"state": "duplicate", "settings": "other"}, (), [None]),
    ],
)
def test_when_a_known_file_is_due_again(config, stored, named, expected):
    create(config, "a.csv")
    [arrival] = due(config)
    row = {"state": "processed", "stamp": arrival.partition.stamp, "settings": "settings", "baseline": 2}
    facts = {"message": None, "variable": None, "arrival": 1, "processed_at": datetime.now(UTC)}
    entry = Entry("a.csv", digest="digest", **facts, **row | stored)
    assert [arrival.known for arrival in due(config, {"a.csv": entry}, named)] == expected


def test_a_file_that_changed_since_it_was_listed_is_not_opened(config, tmp_path):
    create(config, "a.csv", "b.csv")
    arrivals = due(config)
    config.path("a.csv").write_text("x\n1\n2\n")
    changed, touched = deliveries.open_group(config, arrivals, tmp_path)
    assert ([delivery.name for delivery in changed], touched) == (["b.csv"], [])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("none.csv", "There is no file none.csv"),
        (object(), "give a path, a URL or a table"),
        ({"x": [1, 2]}, "give a path, a URL or a table"),
        ({"march": "a.csv"}, "only a table takes a name"),
        (pd.Series([1]), "Series cannot be read as a table"),
        ("s3://key:secret@bank/a.csv", "credentials in the environment"),
    ],
)
def test_what_is_no_batch_is_refused(config, given, message):
    with pytest.raises(ConfigError, match=message):
        due(config, named=[given])


def test_groups_stay_within_their_size_and_a_larger_item_goes_alone():
    assert list(deliveries.in_groups([2, 2, 9, 1, 3, 1], float, 4)) == [[2, 2], [9], [1, 3], [1]]
