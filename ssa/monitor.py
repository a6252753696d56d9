"""`Monitor`: the whole pipeline from Python, with no Prefect.

Each method imports its workflow when it is called, so that `ssa sql` does not wait for pandas.
"""

from __future__ import annotations

from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssa.alerting.alert import Alert
from ssa.config import Config
from ssa.errors import ConfigError
from ssa.pipeline import reports
from ssa.pipeline.runner import directly
from ssa.profiling.windows import GRAINS, Grain
from ssa.report import dashboard
from ssa.store import published
from ssa.store.database import Store

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from ssa.pipeline.gates import Gate
    from ssa.store.alerts import Action


class Monitor:
    """One model's baselines, batches, outcomes and alerts, kept in a store on disk.

        monitor = ssa.Monitor(name="loans", model=model, training=train, target="bad", time="at")
        monitor.baseline()
        report = monitor.run(scored)

    `config` is a YAML file or a `Config`. Keywords are the config's keys, and override those of `config`.
    `model` may be an object. `training`, `holdout`, `batches` and `labels` may be tables: DataFrames, Arrow
    tables, or anything with the Arrow stream interface. Paths start at the file's folder, or else at the cwd.
    """

    runner = directly

    def __init__(self, config: str | Path | Config | None = None, /, **keys: Any) -> None:
        self.config = Config.load(config, **keys)

    def baseline(self, why: str | None = None) -> reports.BaselineReport:
        """Take a new baseline and make it current. `why` is kept in the history."""
        from ssa.pipeline.baselining.workflow import take_baseline

        return take_baseline(self.config, why, self.runner)

    def run(
        self, *batches: Any, cadence: Grain | None = None, why: str | None = None, settle: float = 0
    ) -> reports.RunReport:
        """Validate, score and test the given files and tables, or else all that is new in `batches`.

        A table is known by its contents, so it counts once however often it is given. Give it a name, as in
        `run({"2026-03-14": table})`, and a later table of that name can correct it, as a file would.
        With `cadence="monthly"` the months are judged too. `why` is the reason for thresholds that have
        changed. `settle` is the seconds for which a file must not have changed.
        """
        from ssa.pipeline.monitoring.workflow import monitor

        if cadence not in {None, *GRAINS}:
            raise ConfigError(f"`cadence` must be 'daily' or 'monthly', not {cadence!r}.")
        return monitor(self.config, batches, cadence, why, settle, self.runner)

    def evaluate(self, *labels: Any, settle: float = 0) -> reports.EvaluationReport:
        """Join outcomes to the scored records, and measure performance.

        It takes files and tables as `run` does, or else all that is new in `labels`.
        """
        from ssa.pipeline.evaluating.workflow import evaluate

        return evaluate(self.config, labels, settle=settle, run=self.runner)

    def gate(
        self, *files: Any, fail_on: str = "critical", cadence: Grain | None = None, outcomes: bool = False
    ) -> Gate:
        """Whether the last `run` passed, or with `outcomes` the last `evaluate`. A retry gets the same.

        Give it the files, tables and `cadence` that you gave that call.
        """
        from ssa.pipeline import gates

        if fail_on not in gates.FAILING:
            raise ConfigError(f"`fail_on` must be 'warning' or 'critical', not {fail_on!r}.")
        if outcomes:
            return gates.of_outcomes(self.config, files, fail_on)
        return gates.of_batches(self.config, files, fail_on, cadence)

    def challenge(
        self, model: Any, *, training: Any = None, since: date | None = None
    ) -> reports.ChallengeReport:
        """Compare a candidate model with the current one, on the records whose outcomes are known.

        The ids in its `training` table are left out, and so are the days before `since`. The batches' files
        are needed only for columns that the current model lacks.
        """
        from ssa.pipeline.evaluating.challenge import challenge

        return challenge(self.config, model, training, since)

    def recalibrate(self, output: str | Path | None = None) -> pd.DataFrame:
        """The mapping from forecasts to corrected ones. Written to `output`, it is a model to challenge."""
        from ssa.pipeline.evaluating.recalibrating import recalibrate

        return recalibrate(self.config, Path(output) if output else None)

    def labelled(self, since: date | None = None) -> pd.DataFrame:
        """The inputs, id, day and outcome of the records that `challenge` uses: a table to retrain on."""
        from ssa.pipeline.evaluating.challenge import labelled_table

        return labelled_table(self.config, since)

    def explain(self, records: Any, *, nudges: bool = False, **options: Any) -> pd.DataFrame:
        """Each record's reason codes, or with `nudges` each input's effect. `options` override `reasons`."""
        from ssa.pipeline.export import explain

        return explain(self.config, records, nudges, options)

    def export(
        self, records: Any, output: str | Path, *, nudges: bool = False, **options: Any
    ) -> reports.ExportReport:
        """Write what `explain` returns to a CSV or Parquet file, a chunk at a time."""
        from ssa.pipeline.export import export

        return export(self.config, records, Path(output), nudges, options)

    def ranking(self, before: int | None = None, after: int | None = None) -> reports.RankingReport:
        """What moved between two baseline versions' rankings. The default is the last two."""
        from ssa.pipeline.baselining.workflow import compare_versions

        return compare_versions(self.config, before, after)

    def alerts(self, *, all: bool = False) -> pd.DataFrame:
        """The alerts that are open or acknowledged, or `all` of them."""
        frame: pd.DataFrame = self._alerts(all).to_pandas()
        return frame

    def list_alerts(self, *, all: bool = False) -> tuple[Alert, ...]:
        """The same as `alerts`, as typed rows."""
        rows = self._alerts(all).to_pylist()
        # What version 0.1.0 published has one severity, until a command migrates the store.
        parts = "own_severity", "worst_severity"
        return reports.typed(Alert, (dict.fromkeys(parts, row["severity"]) | row for row in rows))

    def acknowledge(self, alert: int, why: str | None = None) -> None:
        """Acknowledge an alert's whole cause. It opens again if it gets worse or asks for a refresh."""
        self._act(alert, "acknowledged", why)

    def mute(self, alert: int, why: str | None = None, *, until: date | str | None = None) -> None:
        """Silence an alert's cause, and the refresh that follows from it, until it gets worse.

        `until` is the mute's last day, in UTC. Without it, the mute ends with the incident.
        """
        try:
            last_day = None if until is None else datetime.fromisoformat(str(until)).date()
        except ValueError:
            raise ConfigError(f"`until` must be a date such as 2026-03-31, not {until!r}.") from None
        self._act(alert, "muted", why, last_day)

    def resolve(self, alert: int, why: str | None = None) -> None:
        """Resolve an alert's whole cause, and tell those who heard of it. A new batch may open another."""
        from ssa.pipeline import notifying

        self._act(alert, "resolved", why)
        notifying.send_notifications(self.config)

    def report(self) -> Path:
        """Draw every page of the dashboard afresh, and return the path of its index."""
        return dashboard.write(self.config.store_folder, rebuild=True)

    def check(self, *, repair: bool = False) -> reports.CheckReport:
        """Read all of the monitor's store, and say what is damaged. `repair` rebuilds what can be rebuilt."""
        from ssa.pipeline.checking import check

        return check(self.config, repair=repair)

    def sql(self, query: str, /, **parameters: Any) -> pd.DataFrame:
        """Query the published database, read-only. Keywords give the query's `$parameters`."""
        frame: pd.DataFrame = self.arrow(query, **parameters).to_pandas()
        return frame

    def arrow(self, query: str, /, **parameters: Any) -> pa.Table:
        """The same as `sql`, as an Arrow table."""
        return published.query(self.config.store_folder, query, parameters or None)

    def _alerts(self, everything: bool) -> pa.Table:
        from ssa.store.alerts import LISTING

        return self.arrow(LISTING, monitor=self.config.name, everything=everything)

    def _act(self, alert: int, action: Action, why: str | None, until: date | None = None) -> None:
        from ssa.pipeline import notifying
        from ssa.store import alerts

        with Store.open(self.config.store_folder, self.config.name) as store:
            alerts.act(store, int(alert), action, why, until)
            notifying.fill_outbox(store, self.config)
        dashboard.write(self.config.store_folder)

    def __repr__(self) -> str:
        return f"<Monitor {self.config.name!r} in {self.config.store_folder}>"
