"""Take single records' values out of what version 0.1.0 stored, once. `private.originals` keeps those rows.

That version kept sentences and not their parts, so this is the one place that reads a sentence.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ssa.baseline import folder
from ssa.baseline.comparison import STATISTICS
from ssa.baseline.relabelling import NUMBER, Relabelling
from ssa.errors import StoreError
from ssa.formatting import listing
from ssa.profiling.disclosure import MIN_GROUP, TOO_FEW, quotable
from ssa.profiling.profile import Profile
from ssa.store import baselines, profiles
from ssa.store.database import Row, Store
from ssa.wording.findings import UNNAMED

_QUOTE = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_QUOTES = rf"{_QUOTE}(?:(?:, | and ){_QUOTE})*"
_REST = r".*?(?=[.?] Mend the (?:file or the config|cause), |\.?\Z)"
_CUTS = {
    r"(reached its alert level on (?:(?!\. The highest).)*?), for .*?(\. The highest scored )": r"\1\2",
    rf"(, row [\d,]+: ){_QUOTE}": r"\1the value",
    rf"{_QUOTE}( is not an outcome)": r"a value\1",
    rf"(column {_QUOTE}: ){_QUOTE}": r"\1a value",
    rf"(as JSON Lines needs): {_QUOTE}": r"\1",
    rf", as far out as {NUMBER}": "",
    rf"(the quote) before {_QUOTE}": r"\1",
    rf"( are missing)\. It has {_QUOTES}(?: and \d+ more)?": r"\1",
    r"(Model .*? returned ).*?, which is not a forecast": r"\1what is not a forecast",
    rf"(detector .*?: [A-Z][\w ]* Error|cannot check {_QUOTE}): {_REST}": r"\1",
    rf"(it cannot be read|failed with \w+|cannot be loaded\. \w+|A scheduled run failed): {_REST}": r"\1",
}
_SENTENCES = {
    "alerts": ["message", "points"],
    "clusters": ["description"],
    "data_findings": ["message"],
    "drift": ["change"],
    "files": ["message"],
    "findings": ["message"],
    "history": ["detail"],
    "notifications": ["body"],
    "outcome_files": ["message"],
    "reports": ["summary", "points"],
    "slice_drift": ["change"],
    "private.pages": ["body"],
    "private.signals": ["points"],
}
_LABELLED = ["segments", "interactions", "clusters", "forecast_bins", "bins", "reason_mix"]


def _small(table: str, size: str, keys: str = "monitor, baseline, batch") -> str:
    return f"WHERE ({keys}) IN (SELECT {keys} FROM {table} WHERE {size} < {MIN_GROUP})"


_SMALL = _small("batches", "judged_rows")
_SMALL_SLICE = _small("slice_drift", "rows", "monitor, baseline, batch, slice, level")
_NO_MEANS = "forecast = NULL, outcome = NULL, lift = NULL"
_COUNTED = ", ".join([f"change = variable || ': {TOO_FEW}'", *(f"{name} = NULL" for name in STATISTICS)])
_OF_FEW_ROWS = {
    "bins": f"DELETE FROM bins {_SMALL}",
    "reason_mix": f"DELETE FROM reason_mix {_SMALL}",
    "drift": f"UPDATE drift SET {_COUNTED} {_SMALL} AND status = 'insufficient'",
    "slice_drift": f"UPDATE slice_drift SET {_COUNTED} WHERE rows < {MIN_GROUP} AND status = 'insufficient'",
    "performance": f"DELETE FROM performance {_small('evaluations', 'labelled')}",
    "slice_performance": f"""DELETE FROM slice_performance {_small("evaluations", "labelled")};
        DELETE FROM slice_performance {_SMALL_SLICE}""",
    "calibration": f"UPDATE calibration SET {_NO_MEANS} WHERE rows < {MIN_GROUP}",
}


def redact(store: Store) -> None:
    """Edit every monitor's rows in place, so that nothing later can publish or send what they held."""
    labels = _relabellings(store)
    levels = _common_levels(store, labels)

    def edit(table: str, row: Row) -> Row:
        own = (each for key, each in labels.items() if _is_under(row, *key))
        texts: list[Callable[[str], str]] = [lambda text: unquoted(text, levels)]
        for relabelling in own:
            row = relabelling.row(row) if table in _LABELLED else row
            texts.append(relabelling.text)
        return row | {column: _edited(row[column], texts) for column in _SENTENCES.get(table, ())}

    for table in dict.fromkeys([*_SENTENCES, *_LABELLED, *_OF_FEW_ROWS]):
        store.prepare(f"CREATE TEMP TABLE earlier AS FROM {table}")
        if table in _SENTENCES or table in _LABELLED:
            _rewrite(store, table, edit)
        if table in _OF_FEW_ROWS:
            store.change(_OF_FEW_ROWS[table])
        store.change(
            f"""INSERT INTO private.originals SELECT monitor, '{table}', to_json(edited), now()
            FROM (FROM earlier EXCEPT ALL FROM {table}) edited; DROP TABLE earlier"""
        )
    store.change("UPDATE private.state SET unredacted = false")


def unquoted(text: str, levels: Collection[str] = ()) -> str:
    """A message without the cells, entities and errors that it quoted. The new `levels` stay named."""

    def named(match: re.Match[str]) -> str:
        listed = re.findall(_QUOTE, match[3])
        kept = [level for level in listed if level in levels]
        some = "such as " * bool(match[2] or kept != listed)
        return match[1] + (f": {some}{listing(kept)}" if kept else UNNAMED)

    for pattern, kept in _CUTS.items():
        text = re.sub(pattern, kept, text, flags=re.DOTALL)
    return re.sub(rf"(levels that training never saw): (such as )?({_QUOTES})", named, text)


def _is_under(row: Row, monitor: str, version: int) -> bool:
    """A row with no baseline, such as a notification, may be about any of its monitor's."""
    return row["monitor"] == monitor and row.get("baseline") in {version, None}


def _edited(value: Any, edits: Sequence[Callable[[str], str]]) -> Any:
    if isinstance(value, list):
        return [_edited(point, edits) for point in value]
    for edit in edits if value else ():
        value = edit(value)
    return value


def _rewrite(store: Store, table: str, edit: Callable[[str, Row], Row]) -> None:
    """The rows keep their order."""
    before = store.table(f"FROM {table}")
    batches = (batch.to_pylist() for batch in before.to_batches(10_000))
    after = [pa.Table.from_pylist([edit(table, row) for row in rows], before.schema) for rows in batches]
    if after and not (rows := pa.concat_tables(after)).equals(before):
        store.refill(table, rows)


def _relabellings(store: Store) -> dict[tuple[str, int], Relabelling]:
    labels = {}
    for row in store.select("SELECT monitor, baseline FROM baselines ORDER BY ALL"):
        key = row["monitor"], row["baseline"]
        with suppress(StoreError):  # a damaged baseline must not keep the store shut
            labels[key] = Relabelling(folder.as_saved(baselines.location(store.folder, *key))[0])
    return labels


def _common_levels(store: Store, labels: dict[tuple[str, int], Relabelling]) -> set[str]:
    """Bring the profiles up to date too. Returns the new levels that many of their rows hold, in quotes."""
    novel: Counter[str] = Counter()
    for row in store.select("SELECT monitor, baseline, expired, bulk FROM private.profiles"):
        with suppress(StoreError):
            stored = profiles.from_table(store.get(row["bulk"]), frozenset())
            for histogram in stored.histograms:
                novel.update({repr(level): rows for level, rows in histogram.novel.items()})
            profile = _renamed(stored, labels.get((row["monitor"], row["baseline"])))
            if row["expired"] or profile.reasons != stored.reasons:
                table = profiles.to_table(profile)
                new = store.put(profiles.without_rows(table) if row["expired"] else table)
                store.change(
                    "UPDATE private.profiles SET bulk = $new WHERE bulk = $old", new=new, old=row["bulk"]
                )
    return set(quotable(novel))


def _renamed(profile: Profile, labels: Relabelling | None) -> Profile:
    if not labels:
        return profile
    reasons = {(name, labels.name(name, segment)): rows for (name, segment), rows in profile.reasons.items()}
    return replace(profile, reasons=reasons)
