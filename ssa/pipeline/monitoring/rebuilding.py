"""Rebuild lost counts from their records, and find the sources of whatever else is lost."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.pipeline import damage, locations, records
from ssa.pipeline.damage import StoredFile
from ssa.pipeline.monitoring import ingest
from ssa.pipeline.steps import baseline_path, open_store
from ssa.sources.source import MEMORY
from ssa.store import ledger
from ssa.store.profiles import to_table


def count_again(config: Config, version: int, baseline: Baseline, losses: Sequence[StoredFile]) -> None:
    """Profile the records that are still there. Their reasons are stored, so the model is not needed."""
    paths = {loss.holding: loss.path for loss in losses if loss.part == "counts"}
    held = [h for h in paths if h.partition.rows and records.are_whole(records.schema(config, h))]
    plain = config.model_copy(update={"reasons": config.reasons.model_copy(update={"records": 0})})
    for group in records.by_file(held):
        scored_by = group[0].baseline
        loaded = baseline if scored_by == version else Baseline.load(baseline_path(config, scored_by))
        profiled = ingest.profile_again(plain, loaded, group).values()
        with open_store(config, publish=False) as store:
            for holding, contents in zip(group, profiled, strict=True):
                paths[holding].with_name(store.put(to_table(contents.profile))).replace(paths[holding])


def sources(config: Config, version: int) -> list[Path | str]:
    """The files that delivered what is lost and are still there, whether or not `batches` lists them."""
    with open_store(config, publish=False) as store:
        digests, entries = damage.readable_again(damage.find(store, config), version), ledger.entries(store)
    present: list[Path | str] = []
    for name, entry in entries.items():
        if entry.digest in digests and entry.state != "rejected" and not name.startswith(MEMORY):
            with suppress(OSError):  # it stays lost for now
                if locations.exists(config, name):
                    present.append(name if "://" in name else config.anchor / name)
    return present
