"""Enter files that have been read in the ledger: as new, corrected, repeated, moved or rejected."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial

from ssa.config import Config
from ssa.formatting import counted
from ssa.pipeline import locations, records
from ssa.pipeline.deliveries import settings_digest
from ssa.pipeline.monitoring import detecting
from ssa.pipeline.monitoring.ingest import Contents, ReadResult
from ssa.pipeline.reports import FileResult, typed
from ssa.pipeline.steps import open_store
from ssa.profiling.batches import DayPartition
from ssa.sources.source import MEMORY, Delivery
from ssa.store import ledger
from ssa.store.database import Store
from ssa.store.ledger import DayContents

Days = list[DayPartition]
_SET_ASIDE = " (to "
ALIKE_FROM = 100  # rows; fewer may have the same counts by chance


def record_files(
    config: Config, version: int, results: Mapping[Delivery, ReadResult], touched: Sequence[Delivery]
) -> tuple[FileResult, ...]:
    """Commit a group of deliveries. Each replaces what its name gave before, unless it is rejected."""
    accepted = {delivery: result for delivery, result in results.items() if isinstance(result, Contents)}
    with open_store(config, publish=False) as store:
        ledger.restamp(store, "files", touched)
        entries = ledger.new_entries(store, "files", results, settings_digest(config, version))
        stored, known = defaultdict(list), ledger.entries(store)
        for partition in ledger.all_day_partitions(store):
            stored[partition.file].append(partition)
        tables = (entry for entry in [*known.values(), *entries.values()] if entry.file.startswith(MEMORY))
        fingerprints = partial(_fingerprints, {entry.digest: entry.stamp for entry in tables})
        read: dict[Delivery, dict[DayPartition, DayContents]] = {}
        replaced, today = {}, store.today(config.timezone)
        # Named ones go first, so that of two copies the one that can be corrected is kept.
        for delivery in sorted(accepted, key=lambda delivery: entries[delivery].unnamed):
            earlier = stored.pop(delivery.name, [])
            days = _days(delivery, accepted[delivery], earlier[0].day if earlier else today)
            others = (mark for held in [*stored.values(), *read.values()] for mark in fingerprints(held))
            other_days = {old.day for old in earlier if old.dated} - {new.day for new in days}
            repeat = other_days and not set(fingerprints(days)).isdisjoint(others)
            if repeat or _follows(days, earlier):
                stored[_set_aside(store, earlier)] = earlier
                earlier = []
            if not (earlier or repeat):
                earlier = _take_back(store, stored, delivery.name, days)
            read[delivery], replaced[delivery.name] = days, earlier
        originals = {mark: file for file, days in stored.items() for mark in fingerprints(days)}

        ledger.forget(store, list(replaced))
        profiles: dict[DayPartition, DayContents] = {}
        moves = []
        for delivery, days in read.items():
            file, state = delivery.name, "processed"
            original = next((originals[mark] for mark in fingerprints(days) if mark in originals), "")
            if original in known and known[original].unnamed and not entries[delivery].unnamed:
                # The name takes over the rows. The unnamed entry stays, so that a retry is not read again.
                replaced[original] = stored.pop(original, [])
                originals |= dict.fromkeys(fingerprints(replaced[original]), file)
                ledger.forget(store, [original])
                adopted = replace(known[original], state="duplicate", message=f"repeats {file}")
                ledger.write(store, "files", [adopted])
                original = ""
            if not original:
                message = _replacement(delivery, replaced[file])
                originals |= dict.fromkeys(fingerprints(days), file)
                detecting.keep(store, days, accepted[delivery].events)
                profiles |= days
            elif any(day.dated for day in stored[original]) and _has_left(config, original, file):
                message = f"was {original}"
                originals |= dict.fromkeys(fingerprints(stored.pop(original)), file)
                moves.append((original, file))
            else:
                state, message = "duplicate", f"repeats {original}"
            entries[delivery] = replace(entries[delivery], state=state, message=message, rows=_rows(days))
        ledger.replace_profiles(store, list(replaced), version, profiles)
        for original, file in moves:
            ledger.move(store, original, file)
        ledger.write(store, "files", [replace(entry, baseline=version) for entry in entries.values()])
        used = {(number, day.digest) for number, days in ledger.day_partitions(store).items() for day in days}
    superseded = {day.digest for days in replaced.values() for day in days}
    records.discard(config, superseded | {delivery.digest for delivery in results}, used)
    return typed(FileResult, map(vars, entries.values()))


def _days(delivery: Delivery, contents: Contents, first_seen: date) -> dict[DayPartition, DayContents]:
    file, undated, partitions = delivery.name, _date_in(delivery.name) or first_seen, {}
    for day, held in contents.days.items():
        # Detectors' scores are mostly 0, so their counts alone would let other events pass for a repeat.
        content = held.profile.digest + (contents.events.digest(day) if contents.events else "")
        key = DayPartition(file, delivery.digest, day or undated, held.profile.rows, bool(day), content)
        partitions[key] = held
    return partitions


def _set_aside(store: Store, days: Sequence[DayPartition]) -> str:
    """Keep a file's earlier days under a name of their own, and return that name."""
    entries = ledger.entries(store)
    entry, name = entries[days[0].file], f"{days[0].file}{_SET_ASIDE}{max(day.day for day in days)})"
    while name in entries:
        name += "+"
    kept = replace(entry, file=name, state="processed", rows=_rows(days), digest=days[0].digest, message=None)
    ledger.move(store, entry.file, name)
    ledger.write(store, "files", [kept])
    return name


def _take_back(store: Store, stored: dict[str, Days], file: str, new: Collection[DayPartition]) -> Days:
    """Return to a name what was set aside from it for just the days that it now corrects."""
    for name in stored:
        if name.startswith(file + _SET_ASIDE) and {d.day for d in stored[name]} == {d.day for d in new}:
            ledger.move(store, name, file)
            return stored.pop(name)
    return []


def _has_left(config: Config, original: str, file: str) -> bool:
    """Whether the original is gone, or was only set aside from this very name."""
    return original.startswith(file + _SET_ASIDE) or not locations.exists(config, original)


def _rows(days: Collection[DayPartition]) -> int:
    return sum(day.rows for day in days)


def _fingerprints(stamps: Mapping[str, str], days: Collection[DayPartition]) -> list[object]:
    """What a repeat would share with this file: its bytes, or its counts for each day.

    `stamps` gives each table's stamp by its digest. A stamp is the same in any order of the rows.
    """
    marks: list[object] = list({stamps.get(day.digest, day.digest) for day in days if day.rows})
    if _rows(days) >= ALIKE_FROM and all(day.dated for day in days):
        marks.append(frozenset((day.day, day.content) for day in days))
    return marks


def _follows(new: Collection[DayPartition], old: Collection[DayPartition]) -> bool:
    """Other rows, all of later days, are the next delivery under a reused name and not a correction."""
    if not old or not all(day.dated for day in [*new, *old]):
        return False
    redated = {day.content for day in new} == {day.content for day in old}
    return min(day.day for day in new) > max(day.day for day in old) and not redated


def _replacement(delivery: Delivery, earlier: Collection[DayPartition]) -> str | None:
    changed = any(day.digest != delivery.digest for day in earlier)
    return f"replaces {counted(_rows(earlier), 'earlier row')}" if changed else None


def _date_in(file: str) -> date | None:
    """The last date in a path, such as 2026-03-14, 20260314 or 2026-03."""
    pattern = r"(?<!\d)((?:19|20)\d\d)(?:(\d\d)(\d\d)|[-_./](\d\d)(?:[-_./](\d\d))?)(?!\d)"
    for groups in reversed(re.findall(pattern, file)):
        year, month, day = [*map(int, filter(None, groups)), 1][:3]
        with suppress(ValueError):
            return date(year, month, day)
    return None
