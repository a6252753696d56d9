"""Read, validate, score and profile files, and enter them in the ledger."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import count
from zoneinfo import ZoneInfo

import numpy as np

from ssa import quality
from ssa.baseline import Baseline
from ssa.config import Config
from ssa.core.batches import Piece
from ssa.core.profile import Profile
from ssa.core.text import counted
from ssa.errors import DataError, ModelError
from ssa.pipeline.deliveries import Delivery, settings_digest
from ssa.pipeline.steps import open_store
from ssa.sources import tables
from ssa.store import ledger
from ssa.store.database import Row

Days = dict[date | None, Profile]
"""A file's profiles. Rows with no time column, and a file with no rows, are under None."""
Outcome = Days | DataError | ModelError
log = logging.getLogger(__name__)


def read_files(config: Config, baseline: Baseline, deliveries: Sequence[Delivery]) -> dict[Delivery, Outcome]:
    validator = quality.Validator(quality.checks(baseline.snapshot.suite, config.expectations))
    outcomes: dict[Delivery, Outcome] = {}
    for number, delivery in enumerate(deliveries, 1):
        log.debug("Reading %s (%d of %d)", delivery.file, number, len(deliveries))
        try:
            outcomes[delivery] = _profile(config, baseline, delivery.file, validator)
        except (DataError, ModelError) as error:
            outcomes[delivery] = error
    log.debug("Validating")
    failures = validator.failures()
    for delivery, days in outcomes.items():
        if isinstance(days, dict):
            days |= {day: replace(days[day], failed=failures[delivery.file, day]) for day in days}
    return outcomes


def _profile(config: Config, baseline: Baseline, file: str, validator: quality.Validator) -> Days:
    facts, reference = baseline.snapshot.facts, baseline.snapshot.reference
    found: Days = {}
    rows = 0
    for chunk in tables.read_chunks(
        config.path(file), facts.batch_columns, config.reading, time=config.time, zone=config.timezone
    ):
        frame, forecasts = chunk.frame, baseline.forecasts(chunk.frame)
        days, day_of_row = [None], np.zeros(len(frame), np.int64)
        if chunk.days is not None and len(frame):
            distinct, day_of_row = np.unique(chunk.days, return_inverse=True)
            days = distinct.tolist()
        validator.add(frame, [(file, day) for day in days], day_of_row)
        by_day = np.split(np.argsort(day_of_row, kind="stable"), np.bincount(day_of_row).cumsum()[:-1])
        for day, own in zip(days, by_day, strict=True):
            profile = reference.profile(
                *((frame, forecasts) if len(days) == 1 else (frame.take(own), forecasts[own]))
            )
            found[day] = Profile.total([found[day], profile]) if day in found else profile
        rows += len(frame)
        log.debug("Reading %s: %s", file, counted(rows, "row"))
    return {day: profile for day, profile in found.items() if profile.rows or not rows}


def record_files(config: Config, version: int, outcomes: dict[Delivery, Outcome]) -> list[Row]:
    """Enter files in the ledger. Each replaces what it gave before, unless it is rejected."""
    read = [delivery.file for delivery, outcome in outcomes.items() if isinstance(outcome, dict)]
    with open_store(config) as store:
        known = ledger.entries(store)
        before = [piece for own in ledger.pieces(store).values() for piece in own]
        originals = {piece.digest: piece.file for piece in before if piece.file not in set(read)}
        first_seen = {piece.file: piece.day for piece in before if not piece.dated}
        today = store.now.astimezone(ZoneInfo(config.timezone)).date()
        arrivals = count(len(known) + 1)
        entries, profiles = [], {}
        for delivery, outcome in outcomes.items():
            file, earlier = delivery.file, known.get(delivery.file)
            entry = {
                "file": file,
                **_state(delivery, outcome, earlier, originals),
                "variable": getattr(outcome, "column", None),
                "baseline": version,
                "arrival": earlier["arrival"] if earlier else next(arrivals),
                "processed_at": store.now,
                "digest": delivery.digest,
                "stamp": delivery.stamp,
                "settings": settings_digest(config, version),
            }
            entries.append(entry)
            if isinstance(outcome, dict) and entry["state"] == "processed":
                originals[delivery.digest] = file
                undated = _date_in(file) or first_seen.get(file, today)
                for day, profile in outcome.items():
                    profiles[Piece(file, delivery.digest, day or undated, profile.rows, bool(day))] = profile
        ledger.replace_profiles(store, read, version, profiles)
        ledger.write(store, entries)
    return [{key: entry[key] for key in ["file", "state", "rows", "message"]} for entry in entries]


def _state(delivery: Delivery, outcome: Outcome, earlier: Row | None, originals: dict[str, str]) -> Row:
    if not isinstance(outcome, dict):
        return {"state": "rejected", "rows": None, "message": str(outcome).rstrip(".")}
    rows = sum(profile.rows for profile in outcome.values())
    if rows and delivery.digest in originals:
        return {"state": "duplicate", "rows": rows, "message": f"repeats {originals[delivery.digest]}"}
    replaced = (
        earlier and earlier["state"] == "processed" and f"replaces {counted(earlier['rows'], 'earlier row')}"
    )
    return {"state": "processed", "rows": rows, "message": replaced or None}


def _date_in(file: str) -> date | None:
    """The last date in a path, such as 2026-03-14, 20260314 or 2026-03."""
    pattern = r"(?<!\d)((?:19|20)\d\d)(?:(\d\d)(\d\d)|[-_./](\d\d)(?:[-_./](\d\d))?)(?!\d)"
    for found in reversed(re.findall(pattern, file)):
        year, month, day = [*map(int, filter(None, found)), 1][:3]
        with suppress(ValueError):
            return date(year, month, day)
    return None
