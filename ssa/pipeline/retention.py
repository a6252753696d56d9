"""Remove row-level data once it has been kept for `retention` days. Counts and verdicts stay."""

from datetime import timedelta

from ssa.baseline import folder
from ssa.config import Config
from ssa.pipeline import records
from ssa.pipeline.evaluating import joining
from ssa.pipeline.steps import baseline_path, open_store
from ssa.store import baselines, database, history, ledger, outcomes
from ssa.store.ledger import Holding


def expire(config: Config) -> None:
    """Expire the files and outcomes that were read over `retention` days ago."""
    with records.locked(config):
        # After the commit, and for all that ever expired, so that a run that is cut short leaves none.
        records.sweep(config, _expire_rows(config))
    database.vacuum(config.store_folder)


def _expire_rows(config: Config) -> list[Holding]:
    assert config.retention
    with open_store(config) as store:
        before = store.now - timedelta(config.retention)
        files, joined = ledger.read_before(store, before), False
        if files or outcomes.any_before(store, before):
            if outcomes.any_before(store, store.now):
                metadata = folder.metadata(baseline_path(config, baselines.current(store)))
                joined = joining.join(store, config, metadata) is not None
            outcomes.expire(store, files, before, joined=joined)
            store.note_erasure()
        if files:
            ledger.expire(store, files)
        history.expire_originals(store, before)
        return ledger.holdings(store)
