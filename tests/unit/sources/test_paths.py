"""Paths from a folder, under Windows' own rules."""

import ntpath
from types import SimpleNamespace

from ssa.sources import paths


def test_a_file_on_another_drive_keeps_its_whole_path(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath))
    assert paths.relative(r"C:\feeds\a.csv", r"C:\project") == "../feeds/a.csv"
    assert paths.relative(r"D:\feeds\a.csv", r"C:\project") == "D:/feeds/a.csv"
    assert paths.relative(r"\\host\share\a.csv", r"C:\project") == "//host/share/a.csv"
