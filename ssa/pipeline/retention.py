"""Remove row-level data once it has been kept for `retention` days. Counts and verdicts stay."""

from datetime import timedelta

from ssa.baseline import folder
from ssa.config import Config
from ssa.pipeline import records
from ssa.pipeline.evaluating import joining
from ssa.pipeline.steps import baseline_path, open_store
from ssa.store import baselines, ledger, outcomes


def expire(config: Config) -> None:
    assert config.retention
    with open_store(config) as store:
        before = store.now - timedelta(config.retention)
        files, joined = ledger.read_before(store, before), False
        if files or outcomes.any_before(store, before):
            if outcomes.any_before(store, store.now):
                metadata = folder.metadata(baseline_path(config, baselines.current(store)))
                joined = joining.join(store, config, metadata) is not None
            outcomes.expire(store, files, before, joined=joined)
        if files:
            ledger.expire(store, files)
        pieces = [(version, piece) for version, own in ledger.pieces(store).items() for piece in own]
    # After the commit, and for all that ever expired, so that a run which is cut short leaves none behind.
    used = {(version, piece.digest) for version, piece in pieces if not piece.expired}
    records.discard(config, {piece.digest for _, piece in pieces if piece.expired}, used)
