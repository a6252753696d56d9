"""Put today's labels in place of those that an earlier format saved, which may quote single records.

The bins themselves stay as they are, and so does every verdict.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from ssa.baseline.snapshot import Snapshot
from ssa.formatting import number
from ssa.profiling.bins import Bin, Variable
from ssa.profiling.disclosure import MIN_GROUP, TOO_FEW, rounded
from ssa.profiling.distribution import FORECAST

NUMBER = r"-?\d(?:[\d,.]*\d)?(?:e[-+]\d+)?"
_MOVED = r" (?:rose from|fell from|stayed at) "
TABLES = ["segments", "interactions", "clusters", "findings"]


class Relabelling:
    """A saved baseline's labels, and what they are now."""

    def __init__(self, saved: Snapshot) -> None:
        self._saved = saved
        self._pairs = {
            old.name: (old, old if old.custom else old.relabelled(classes=old.name == FORECAST))
            for old in saved.distribution.variables
        }
        self._changed = {
            (name, before.name): after
            for name, (old, new) in self._pairs.items()
            for before, after in zip(old.bins, new.bins, strict=True)
            if before != after
        }

    def snapshot(self) -> Snapshot:
        """The baseline under today's labels."""
        saved, new = self._saved, tuple(new for _, new in self._pairs.values())
        split = len(saved.distribution.inputs)
        distribution = replace(saved.distribution, inputs=new[:split], forecasts=new[split:])
        tables: dict[str, Any] = {name: self._frame(getattr(saved, name)) for name in TABLES}
        return replace(saved, distribution=distribution, **tables)

    def name(self, variable: str, segment: str) -> str:
        """A segment's name."""
        return self._changed.get((variable, segment), Bin(segment)).name

    def row(self, row: dict[Any, Any]) -> dict[Any, Any]:
        """A row of any table, with today's names, spans and limits for the bins that it is about."""
        new: dict[str, Any] = {}
        if bin := self._changed.get((row.get("variable", ""), row.get("segment", row.get("bin", "")))):
            new = {
                "segment": bin.name,
                "bin": bin.name,
                "range": bin.span,
                "lower": bin.lower,
                "upper": bin.upper,
            }
        if "other_segment" in row:
            new["other_segment"] = self.name(row["other"], row["other_segment"])
        if "cluster" in row and round(row["share"] * self._probed) < MIN_GROUP:
            new = {"forecast": rounded(row["forecast"]), "description": TOO_FEW.capitalize()}
        return {column: new.get(column, value) for column, value in row.items()}

    def text(self, text: str) -> str:
        """Any sentences about the variables."""
        for old, new in (pair for name, pair in self._pairs.items() if name in text):
            text = _ranges(text, old) if old.grid.numeric and len(old.grid.values) else text
            text = _segments(text, old, new) if old.bins != new.bins else text
        return text

    @property
    def _probed(self) -> int:
        metadata = self._saved.metadata
        return min(metadata.sensitivity.probed_rows(len(metadata.columns)), metadata.training_rows)

    def _frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        rows = pd.DataFrame(map(self.row, frame.to_dict("records")), columns=frame.columns)
        for column in {"description", "message"}.intersection(frame.columns):
            rows[column] = rows[column].map(self.text)
        return rows.astype(frame.dtypes)


def _ranges(text: str, variable: Variable) -> str:
    """Training's extremes, and the value at which a batch differs most."""
    grid, name = variable.grid, re.escape(variable.name)

    def over(match: re.Match[str]) -> str:
        value = float(match[2].replace(",", ""))
        exact = grid.quotable[abs(grid.knots - value).argmin()]
        return match[0] if exact else f"{match[1]}about {number(rounded(value))}"

    extent = re.escape(" to ".join(map(number, grid.values[[0, -1]])))
    outside = rf"((?<!\w){name}: [^:]*? outside training's range of ){extent}"
    text = re.sub(outside, lambda match: f"{match[1]}{grid.extent}", text)
    return re.sub(rf"((?<!\w){name}: values over )({NUMBER})", over, text)


def _segments(text: str, old: Variable, new: Variable) -> str:
    for before, labels, after in _phrases(old, new):
        longest_first = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
        pattern = rf"(?s)(?<!\w)({before})({longest_first})(?={after})"
        text = re.sub(pattern, lambda match: match[1] + labels[match[2]], text)  # noqa: B023
    return text


def _phrases(old: Variable, new: Variable) -> Iterator[tuple[str, dict[str, str], str]]:
    """Each way in which a sentence names a segment: what comes before, the words then and now, and after."""
    places = range(len(old.bins))
    yield "", {old.statement(i): new.statement(i) for i in places}, r"(?!\w)"
    subject = rf"{re.escape(old.name)}: (?:class |where (?:(?!{_MOVED}).)*?, )?"
    yield subject, {old.bins[i].label: new.bins[i].label for i in places}, _MOVED
