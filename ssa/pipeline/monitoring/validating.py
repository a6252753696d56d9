"""Apply the user's rules that compare rows with each other to a whole batch, however it was delivered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ssa import quality
from ssa.baseline.snapshot import Metadata
from ssa.config import Config
from ssa.pipeline import records
from ssa.profiling.batches import Batch
from ssa.profiling.profile import Profile
from ssa.profiling.windows import Window
from ssa.store.ledger import Holding


class BatchValidator:
    """Reads the columns that such rules need from the stored records."""

    def __init__(
        self, held: Sequence[Holding], config: Config, metadata: Metadata, rules: Sequence[quality.Check]
    ) -> None:
        self._config, self._rules = config, [rule for rule in rules if rule.needs_whole_batch]
        named, conditional = {r.key[0] for r in self._rules}, any(r.conditional for r in self._rules)
        self._columns = [column for column in metadata.batch_columns if conditional or column.name in named]
        self._held = {holding.partition: holding for holding in held}

    def __call__(self, batch: Batch, profile: Profile) -> Profile:
        """The batch's profile with those rules' counts. Days that are pooled are each checked alone."""
        if not self._rules:
            return profile
        counts, grain = Counter[quality.Key](), batch.window.grain
        for _, group in groupby(batch.partitions, lambda p: Window.containing(p.filed or p.day, grain)):
            held = [self._held[partition] for partition in group if partition.rows and not partition.expired]
            if held and (frame := records.inputs_of(self._config, held, self._columns)) is not None:
                counts.update(quality.whole_counts(frame.reset_index(drop=True), self._rules))
        return replace(profile, failed={key: n for key, n in {**profile.failed, **counts}.items() if n})
