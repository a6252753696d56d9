"""Find what a delivery shares with the stored day partitions, and so what becomes of each side.

A delivery takes over the records that it holds for a day, unless it says nothing new of that day.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

from ssa.baseline import folder
from ssa.baseline.snapshot import Metadata
from ssa.config import Config
from ssa.pipeline import records
from ssa.pipeline.monitoring import identity, restating
from ssa.pipeline.monitoring.scope import Days, Scope, date_in
from ssa.pipeline.steps import baseline_path
from ssa.store.ledger import Holding
from ssa.store.pairing import NEW, Pairing, Part, Summary


class Match(NamedTuple):
    """Rows of one of the delivery's days that repeat or correct a stored partition's, or else its own."""

    day: date | None
    stored: Holding | None
    rows: int
    changed: bool = False
    """Whether their inputs or times differ."""
    amended: bool = False
    """Whether they have other outcomes, actions or costs, or newly have ids."""
    moved: bool = False
    """Whether the delivery's are to be kept even if they do not differ."""


@dataclass
class Overlap:
    """What becomes of each side."""

    numbers: dict[Holding, int] = field(default_factory=dict)
    """The stored partitions' numbers in the pairing."""
    taken: Counter[date | None] = field(default_factory=Counter)
    """The rows that the delivery is to hold for each day."""
    shared: Counter[Holding] = field(default_factory=Counter)
    lost: Counter[Holding] = field(default_factory=Counter)
    """The rows that stored partitions share with it, and those that they give up."""
    fixed: set[Holding] = field(default_factory=set)
    """The partitions that keep their rows, as do all that an earlier baseline scored."""
    amended: set[Holding] = field(default_factory=set)
    """Those of them whose outcomes, actions or costs it corrects."""
    repeated: int = 0
    corrected: int = 0
    withdrawn: int = 0
    doubts: Counter[str] = field(default_factory=Counter)
    """Rows, by their key in `wording.deliveries.DOUBTS`."""

    @property
    def left_out(self) -> list[int]:
        """The parts whose records stay out of the delivery's own."""
        return [NEW, *(number for holding, number in self.numbers.items() if holding in self.fixed)]


@dataclass(frozen=True)
class Comparison:
    """One delivery against what is stored."""

    config: Config
    metadata: Metadata
    pairing: Pairing
    summary: Summary
    days: Days
    scope: Scope
    later: Collection[str]
    """If it is only read with other settings: the digests of what came since, which it must not undo."""
    found: Overlap = field(default_factory=Overlap)

    def overlap(self) -> Overlap:
        """Match its rows, and settle which side holds each."""
        found, scope = self.found, self.scope
        found.doubts["shared_id"] = self.pairing.pair_duplicates() if self.summary.ids else 0
        by_id = self._new.partition.dated or bool(date_in(self._new.partition.file))
        self._pair([old for old in scope.same_time if old not in self._restated], by_id=by_id)
        if self._pair_with_other_batches(scope.recent):
            self._pair_with_other_batches(scope.older)
        matches = self._with_restated(self._pairs())
        for match in matches:
            found.shared.update({match.stored: match.rows} if match.stored else {})
        changed = {match.stored for match in matches if match.changed or match.amended}
        found.fixed |= {old for old in found.shared if self._is_fixed(old, changed=old in changed)}
        self._count(matches)
        self._share_out(matches)
        return found

    @cached_property
    def _new(self) -> Holding:
        """One of its days, for what they all share."""
        return next(iter(self.days.values()))

    @cached_property
    def _rowless(self) -> list[Holding]:
        """The partitions whose records have expired or are lost, or were stored without their inputs."""
        return [
            old for old in self.scope.same_time if not records.are_whole(records.schema(self.config, old))
        ]

    @cached_property
    def _restated(self) -> dict[Holding, bool]:
        new = records.Stored.of(self.config, [*self.days.values()])
        return restating.restated(self.config, new, [old for old in self._rowless if old.day in self.days])

    @cached_property
    def _replaced(self) -> list[Holding]:
        """The partitions that give way whole."""
        whole = dict.fromkeys([*self._restated, *([] if self.summary.ids else self.scope.replaced)])
        return [old for old in whole if not self._is_history(old)]

    def _is_history(self, old: Holding) -> bool:
        return old.baseline != self._new.baseline or old.partition.expired

    def _is_fixed(self, old: Holding, *, changed: bool) -> bool:
        uncuttable = old in self._rowless and self.found.shared[old] < old.partition.rows
        corrected_since = changed and old.partition.digest in self.later
        return self._is_history(old) or (old not in self._replaced and (uncuttable or corrected_since))

    def _pair(self, stored: Sequence[Holding], *, by_id: bool) -> None:
        """Pair with each group of partitions that have the same columns."""
        numbers, alike, logged = self.found.numbers, defaultdict(list), self.metadata.logged
        for old in stored:
            if schema := records.schema(self.config, old):
                numbers[old] = len(numbers) + 1
                alike[tuple(schema)].append(old)
        for fields, group in alike.items():
            paths = [records.path(self.config, old.baseline, old.records) for old in group]
            parts = [Part(numbers[old], path, old.day) for old, path in zip(group, paths, strict=True)]
            self.pairing.compare(parts, fields, logged.name if logged else None)
            redatable = [numbers[old] for old in group if old in self.scope.redatable]
            doubtful = identity.pair_records(self.pairing, by_id=by_id, redatable=redatable)
            self.found.doubts["chance"] += 0 if set(group) <= set(self._replaced) else doubtful
            own = [old for old in group if old.partition.file == self._new.partition.file]
            if kept := [numbers[old] for old in own if old not in self._replaced]:
                self.found.doubts["overwritten"] += self.pairing.unpaired_since_start(kept)

    def _pair_with_other_batches(self, others: Sequence[Holding]) -> bool:
        """Rows that are just repeated stay in their batch. If some have changed, all may be new scorings."""
        self._pair([old for old in others if records.are_whole(records.schema(self.config, old))], by_id=True)
        matches = [match for match in self._pairs() if match.stored in others]
        if any(match.changed for match in matches):
            self.pairing.unpair([number for old, number in self.found.numbers.items() if old in others])
            dated = date_in(self._new.partition.file)
            self.found.doubts["rescored"] += sum(m.rows for m in matches if not (dated and m.changed))
            return False
        self.found.fixed.update(others)
        return bool(matches)

    def _pairs(self) -> list[Match]:
        """A record with no inputs is paired by its id alone, and so may have changed."""
        stored = {number: old for old, number in self.found.numbers.items()}
        matches = (Match(stored=stored.get(row.pop("part")), **row) for row in self.pairing.tallies())
        return [match._replace(changed=match.changed or match.stored in self._rowless) for match in matches]

    def _with_restated(self, pairs: Sequence[Match]) -> list[Match]:
        """Add the matches that counts show. They name no rows, so a day is kept or given up whole."""
        matches = []
        for day, new in self.days.items():
            of_day = [match for match in pairs if match.day == day]
            covered = [old for old in self._restated if old.day == day]
            matches += self._restating(new, covered, of_day) if covered else of_day
        return matches

    def _restating(self, new: Holding, covered: Sequence[Holding], pairs: Sequence[Match]) -> list[Match]:
        rows, unchanged = new.partition.rows, all(self._restated[old] for old in covered)
        unpaired = rows - sum(match.rows for match in pairs)
        added = max(unpaired - sum(old.partition.rows for old in covered), 0)
        lost = any(old.records and not records.schema(self.config, old) for old in covered)
        nothing_new = unchanged and not (added or pairs or lost or self.summary.outcomes)
        if nothing_new or any(map(self._is_history, covered)):
            self.found.doubts["closed"] += added if unchanged else rows
            self.found.fixed.update(covered)
            return [Match(new.day, covered[0], rows)]
        matches = list(pairs)
        for old in covered:
            shared = min(unpaired, old.partition.rows)
            matches.append(Match(new.day, old, shared, changed=not self._restated[old], moved=True))
            unpaired -= shared
        return matches

    def _count(self, matches: Sequence[Match]) -> None:
        found = self.found
        for match in matches:
            corrects = match.changed or match.amended
            if (old := match.stored) and old in found.fixed:
                corrects = match.amended and self._can_amend(old)
                found.amended.update([old] if corrects else [])
                if match.changed and old.partition.digest not in self.later:
                    found.doubts["uncompared" if old in self._rowless else "history"] += match.rows
            if corrects:
                found.corrected += match.rows
            else:
                found.repeated += match.rows

    def _can_amend(self, old: Holding) -> bool:
        """Outcomes are stored by number, and each baseline numbers the classes in its own way."""
        output = folder.metadata(baseline_path(self.config, old.baseline)).output
        return old.partition.digest not in self.later and output.by_number == self.metadata.output.by_number

    def _share_out(self, matches: Sequence[Match]) -> None:
        found = self.found
        for day, new in self.days.items():
            of_day = [match for match in matches if match.day == day]
            takeable = [match for match in of_day if match.stored and match.stored not in found.fixed]
            unmatched = new.partition.rows - sum(match.rows for match in of_day)
            replaced = [old for old in self._replaced if old.day == day and old not in found.fixed]
            withdraws = takeable and any(found.shared[old] < old.partition.rows for old in replaced)
            if unmatched or withdraws or any(m.changed or m.amended or m.moved for m in takeable):
                found.taken[day] = unmatched + sum(match.rows for match in takeable)
                for match in takeable:
                    found.lost.update({match.stored: match.rows} if match.stored else {})
                found.withdrawn += sum(old.partition.rows - found.shared[old] for old in replaced)
                found.doubts["unkept"] += unmatched if day and any(self._blind_spots(day)) else 0
        for old in (old for old in self._replaced if old.day in found.taken and old not in found.fixed):
            found.lost[old] = old.partition.rows

    def _blind_spots(self, day: date) -> Iterator[Holding]:
        """The partitions of a day that not even ids could be compared with."""
        for old in self._rowless:
            if (
                old.day == day
                and old not in self._replaced
                and not (self.summary.ids and old in self.found.numbers)
            ):
                yield old
