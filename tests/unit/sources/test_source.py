"""Sources list their partitions under the names, stamps and digests that stores already hold."""

import hashlib
import os
import re
from pathlib import Path

import fsspec
import pandas as pd
import pyarrow as pa
import pytest

from ssa.sources.file_sources import DiskSource, UrlSource, file_source
from ssa.sources.source import MemorySource

FRAME = pd.DataFrame({"debt": [1.5, None, 3.0], "job": ["a", None, "c"], "tags": [[1], [], None]})


def write(path, text="x\n1\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def names(source):
    return sorted(partition.name for partition in source.partitions())


def test_a_file_has_the_released_name_stamp_and_digest(tmp_path):
    path = write(tmp_path / "in/day=2026-03-14/a.csv")
    source, stat = file_source("in", tmp_path), path.stat()
    [partition] = source.partitions()
    delivery = source.read(partition, tmp_path)
    assert (delivery.name, delivery.table) == ("in/day=2026-03-14/a.csv", path)
    assert partition.stamp == f"4 {stat.st_mtime_ns} {stat.st_ctime_ns}"
    assert delivery.digest == hashlib.sha256(b"x\n1\nday=2026-03-14").hexdigest()


def test_links_are_followed_and_keep_their_own_names(tmp_path):
    write(tmp_path / "mount/days/a.csv")
    (tmp_path / "project/in").mkdir(parents=True)
    (tmp_path / "project/in/linked").symlink_to(tmp_path / "mount/days")
    (tmp_path / "project/in/b.csv").symlink_to(tmp_path / "mount/days/a.csv")
    assert names(DiskSource("in", tmp_path / "project")) == ["in/b.csv", "in/linked/a.csv"]


def test_only_a_string_is_a_pattern(tmp_path):
    folder = tmp_path / "[2026]"
    for name in "a[1].csv", "a1.csv":
        write(folder / name)
    assert names(DiskSource("a[1].csv", folder)) == ["a1.csv"]
    assert names(DiskSource(Path("a[1].csv"), folder)) == ["a[1].csv"]
    assert names(DiskSource(Path("none.csv"), folder)) == []


def test_a_touched_file_has_a_new_stamp_and_the_same_digest(tmp_path):
    path, source = write(tmp_path / "a.csv"), DiskSource("*.csv", tmp_path)
    [before] = source.partitions()
    os.utime(path, ns=(1, 1))
    [after] = source.partitions()
    assert before.stamp != after.stamp
    assert source.read(before, tmp_path).digest == source.read(after, tmp_path).digest


def test_an_object_is_downloaded_with_its_hive_folders(tmp_path):
    url = write(tmp_path / "bucket/day=1/a.csv").as_uri().replace("%3D", "=")
    source = file_source((tmp_path / "bucket").as_uri(), tmp_path)
    [partition] = source.partitions()
    delivery = source.read(partition, tmp_path)
    assert isinstance(source, UrlSource)
    assert (partition.name, partition.modified) == (url, None)
    assert partition.stamp == fsspec.filesystem("file").ukey(url)
    assert delivery.table.parts[-2:] == ("day=1", "a.csv")
    assert delivery.digest == hashlib.sha256(b"x\n1\nday=1").hexdigest()


@pytest.mark.parametrize(
    "same",
    [FRAME[::-1], FRAME.set_axis([7, 8, 9]), pd.concat([FRAME[:1], FRAME[1:]]), pa.table(FRAME)],
)
def test_a_table_is_known_by_its_contents(same):
    assert MemorySource(same).partitions() == MemorySource(FRAME).partitions()


@pytest.mark.parametrize(
    "other",
    [
        FRAME[:2],
        FRAME.assign(debt=[3.0, None, 1.5]),
        FRAME.assign(job="a"),
        FRAME.rename(columns={"debt": "loan"}),
        FRAME[[]],
    ],
)
def test_other_contents_are_another_table(other):
    assert names(MemorySource(other)) != names(MemorySource(FRAME))


def test_a_named_table_keeps_its_name_when_its_contents_change():
    [first], [second] = (MemorySource(table, "march").partitions() for table in (FRAME, FRAME[:2]))
    assert (first.name, second.name, first.stamp == second.stamp) == ("memory:march", "memory:march", False)
    assert re.fullmatch("memory:[a-z2-7]{12}", names(MemorySource(FRAME))[0])


@pytest.mark.parametrize("kind", [pa.table, pd.DataFrame])
def test_tables_that_differ_only_in_a_named_index_are_different(kind):
    first, second = (kind(FRAME.assign(id=list(ids)).set_index("id")) for ids in ("abc", "def"))
    assert names(MemorySource(first)) != names(MemorySource(second))


def test_long_ids_beside_a_blank_are_told_apart():
    first, second = (pa.table({"id": [2**60 + n, None]}) for n in (1, 2))
    assert names(MemorySource(first)) != names(MemorySource(second))
