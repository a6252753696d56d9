"""Enter files that have been read in the ledger: as new, corrected, repeated, moved or rejected."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import date

from ssa.config import Config
from ssa.formatting import counted
from ssa.pipeline import locations, records
from ssa.pipeline.deliveries import Delivery, Touched, settings_digest
from ssa.pipeline.monitoring import detecting
from ssa.pipeline.monitoring.ingest import Contents, Outcome
from ssa.pipeline.steps import open_store
from ssa.profiling.batches import DayPartition
from ssa.profiling.profile import Profile
from ssa.store import detections, ledger
from ssa.store.database import Row

ALIKE_FROM = 100  # rows; fewer may have the same counts by chance


def record_files(
    config: Config, version: int, outcomes: Mapping[Delivery, Outcome], touched: Touched
) -> list[Row]:
    """Each file replaces what it gave before, unless it is rejected."""
    with open_store(config, publish=False) as store:
        ledger.restamp(store, "files", touched)
        known, held = ledger.entries(store), defaultdict(list)
        for piece in (piece for own in ledger.pieces(store).values() for piece in own):
            held[piece.file].append(piece)
        today = store.today(config.timezone)
        read = {
            delivery: _pieces(delivery, outcome, next((piece.day for piece in held[delivery.file]), today))
            for delivery, outcome in outcomes.items()
            if isinstance(outcome, Contents)
        }
        for delivery, pieces in read.items():
            if _follows(pieces, held[delivery.file]):
                kept = f"{delivery.file} (to {max(piece.day for piece in held[delivery.file])})"
                held[kept] = earlier = held.pop(delivery.file)
                facts = {"state": "processed", "rows": _rows(earlier), "digest": earlier[0].digest}
                ledger.move(store, delivery.file, kept)
                ledger.write(store, [known[delivery.file] | facts | {"file": kept, "message": None}])
        replaced = {delivery.file: held.pop(delivery.file, []) for delivery in read}
        originals = {mark: file for file, pieces in held.items() for mark in _marks(pieces)}

        detections.forget(store, list(replaced))
        entries, profiles, reasons, moves = [], {}, [], []
        arrivals = {file: entry["arrival"] for file, entry in known.items()}
        for delivery, outcome in outcomes.items():
            file, pieces = delivery.file, read.get(delivery, {})
            original = next((originals[mark] for mark in _marks(pieces) if mark in originals), None)
            message: str | None
            if not isinstance(outcome, Contents):
                state, message = "rejected", str(outcome).rstrip(".")
            elif original and _has_moved(config, original, held[original]):
                state, message = "processed", f"was {original}"
                moves.append((original, file))
                originals |= dict.fromkeys(_marks(held.pop(original)), file)
            elif original:
                state, message = "duplicate", f"repeats {original}"
            else:
                state, message = "processed", _replacement(delivery, replaced[file])
                originals |= dict.fromkeys(_marks(pieces), file)
                detecting.keep(store, pieces, outcome.events)
                for piece, (profile, own) in pieces.items():
                    profiles[piece] = profile
                    reasons += [row | {"file": file, "day": piece.day} for row in own]
            entries.append(
                {
                    "file": file,
                    "state": state,
                    "rows": _rows(pieces) if pieces else None,
                    "message": message,
                    "public_message": None if isinstance(outcome, Contents) else outcome.public.rstrip("."),
                    "variable": getattr(outcome, "column", None),
                    "baseline": version,
                    "arrival": arrivals.setdefault(file, len(arrivals) + 1),
                    "processed_at": store.now,
                    "digest": delivery.digest,
                    "stamp": delivery.stamp,
                    "settings": settings_digest(config, version),
                }
            )
        ledger.replace_pieces(store, list(replaced), version, profiles, reasons)
        for original, file in moves:
            ledger.move(store, original, file)
        ledger.write(store, entries)
        used = {(own, piece.digest) for own, pieces in ledger.pieces(store).items() for piece in pieces}
    seen = {
        *(delivery.digest for delivery in outcomes),
        *(p.digest for own in replaced.values() for p in own),
    }
    records.discard(config, seen, used)
    return [{key: entry[key] for key in ["file", "state", "rows", "message"]} for entry in entries]


def _pieces(
    delivery: Delivery, contents: Contents, first_seen: date
) -> dict[DayPartition, tuple[Profile, list[Row]]]:
    undated = _date_in(delivery.file) or first_seen
    # Detectors' scores are mostly 0, so their counts alone would let other events pass for a repeat.
    content = {
        day: profile.digest + (contents.events.digest(day) if contents.events else "")
        for day, profile in contents.profiles.items()
    }
    return {
        DayPartition(delivery.file, delivery.digest, day or undated, profile.rows, bool(day), content[day]): (
            profile,
            contents.reasons[day],
        )
        for day, profile in contents.profiles.items()
    }


def _rows(pieces: Collection[DayPartition]) -> int:
    return sum(piece.rows for piece in pieces)


def _marks(pieces: Collection[DayPartition]) -> list[object]:
    """What a repeat would share with this file: its bytes, or its counts for each day."""
    marks: list[object] = list({piece.digest for piece in pieces if piece.rows})
    if _rows(pieces) >= ALIKE_FROM and all(piece.dated for piece in pieces):
        marks.append(frozenset((piece.day, piece.content) for piece in pieces))
    return marks


def _follows(new: Collection[DayPartition], old: Collection[DayPartition]) -> bool:
    """Other rows, all of later days, are the next delivery under a reused name and not a correction."""
    if not old or not all(piece.dated for piece in [*new, *old]):
        return False
    redated = {piece.content for piece in new} == {piece.content for piece in old}
    return min(piece.day for piece in new) > max(piece.day for piece in old) and not redated


def _has_moved(config: Config, file: str, pieces: Collection[DayPartition]) -> bool:
    return any(piece.dated for piece in pieces) and not locations.exists(config, file)


def _replacement(delivery: Delivery, earlier: Collection[DayPartition]) -> str | None:
    changed = any(piece.digest != delivery.digest for piece in earlier)
    return f"replaces {counted(_rows(earlier), 'earlier row')}" if changed else None


def _date_in(file: str) -> date | None:
    """The last date in a path, such as 2026-03-14, 20260314 or 2026-03."""
    pattern = r"(?<!\d)((?:19|20)\d\d)(?:(\d\d)(\d\d)|[-_./](\d\d)(?:[-_./](\d\d))?)(?!\d)"
    for found in reversed(re.findall(pattern, file)):
        year, month, day = [*map(int, filter(None, found)), 1][:3]
        with suppress(ValueError):
            return date(year, month, day)
    return None
