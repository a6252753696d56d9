"""Read all of a monitor's store, say what is damaged, and rebuild what can be rebuilt."""

from collections.abc import Iterator
from dataclasses import replace

from ssa import permissions
from ssa.baseline import folder
from ssa.config import Config
from ssa.errors import ConfigError, SsaError
from ssa.pipeline import damage, records
from ssa.pipeline.monitoring import workflow
from ssa.pipeline.reports import CheckReport, Damage
from ssa.pipeline.steps import baseline_path, draw_dashboard, open_store
from ssa.store import baselines, recovery
from ssa.store.database import PRIVATE, PUBLISHED

_HISTORY = "The private database."
_RECOVERED = (
    "The private database, as it was last published. `ssa evaluate` reads the outcomes again, "
    "and evaluations whose outcomes are gone stay as they are."
)


def check(config: Config, *, repair: bool) -> CheckReport:
    """The steps of `Monitor.check`."""
    if not config.store_folder.is_dir():
        raise ConfigError(f"There is no store in {config.store_folder}. Run `ssa baseline` first.")
    found = []
    if repair and (recovered := recovery.recover(config.store_folder, config.name)):
        rebuilt, aside = recovered
        if not rebuilt:
            advice = f"{_HISTORY} What survived is kept in {aside}. Run `ssa baseline` to start again."
            return CheckReport(config.name, (Damage(PRIVATE, "lost", advice),))
        found.append(Damage(PRIVATE, "rebuilt", _RECOVERED))
    elif not repair and recovery.is_lost(config.store_folder, config.name):
        return CheckReport(config.name, (Damage(PRIVATE, "damaged", _HISTORY),))
    with open_store(config, publish=False) as store:
        current, versions = baselines.current(store), sorted(baselines.min_rows(store))
    found += _published(config, repair)
    found += (broken := _baselines(config, versions)).values()
    found += _row_files(config, repair and current not in broken)
    if repair and found:
        with open_store(config):
            pass  # which publishes
        draw_dashboard(config)
    return CheckReport(config.name, tuple(found))


def _published(config: Config, repair: bool) -> Iterator[Damage]:
    if not recovery.is_published_whole(config.store_folder):
        if repair:
            (config.store_folder / PUBLISHED).unlink(missing_ok=True)
        yield Damage(PUBLISHED, "rebuilt" if repair else "damaged", "The published copy.")


def _baselines(config: Config, versions: list[int]) -> dict[int, Damage]:
    broken = {}
    for version in versions:
        try:
            folder.load(path := baseline_path(config, version))
        except (SsaError, OSError, ValueError):
            advice = f"Baseline {version}. Restore it from a backup, or if it is current, run `ssa baseline`."
            broken[version] = Damage(path.relative_to(config.store_folder).as_posix(), "lost", advice)
    return broken


def _row_files(config: Config, repair: bool) -> list[Damage]:
    with records.locked(config):
        with open_store(config, publish=False) as store:
            files = damage.inventory(store, config)
        broken = {path for path, file in {f.path: f for f in files}.items() if not file.is_readable()}
        for path in (path for path in broken if repair and path.exists()):
            aside = config.store_folder / "salvaged"  # out of the way, since a run tests only a file's end
            aside.mkdir(permissions.FOLDER, exist_ok=True)
            path.replace(aside / path.name)
    found = damage.reported(config, (file for file in files if file.path in broken), "damaged")
    if not (found and repair):
        return found
    version, baseline = workflow.load_baseline(config)
    lost = damage.reported(config, workflow.mend(config, version, baseline), "lost")
    workflow.judge_batches(config, {version: baseline}, None, None)
    paths = {each.path for each in lost}
    return [*(replace(each, state="rebuilt") for each in found if each.path not in paths), *lost]
