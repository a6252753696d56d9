"""The `alerts` table and the outbox, in memory."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ssa.alerting.details import Failure
from ssa.alerting.incidents import Incident, track
from ssa.alerting.lifecycle import Lifecycle
from ssa.alerting.notifications import for_channel
from ssa.alerting.refresh import with_refresh
from ssa.alerting.signals import Cause
from ssa.wording.alerts import describe
from tests.unit.alerting.timelines import said


class Alerts:
    """Each event comes a minute after the last."""

    def __init__(self):
        self.rows, self.baseline, self.now = {}, 1, datetime(2026, 6, 1, tzinfo=UTC)
        self.told = {"warning": {}, "critical": {}}

    @property
    def lifecycle(self):
        self.now += timedelta(minutes=1)
        return Lifecycle(list(self.rows.values()), len(self.rows) + 1, self.baseline, self.now, describe)

    def save(self, changed):
        changed = {alert.id: alert for alert in changed}
        self.rows = dict(sorted((self.rows | changed).items()))
        return list(changed)

    def see(self, timeline):
        lifecycle = self.lifecycle
        return self.save(lifecycle.reconcile(track(with_refresh(timeline), lifecycle.closed_by_hand)))

    def acknowledge(self, alert=1):
        self.save(self.lifecycle.acknowledge(self.rows[alert].cause_id))

    def mute(self, until=None, alert=1):
        self.save(self.lifecycle.mute(self.rows[alert].cause_id, until))

    def resolve(self, alert=1):
        self.save(self.lifecycle.resolve(self.rows[alert].cause_id, "Known.", "ann"))

    def notify(self):
        """The news for a channel of each severity."""
        news = {}
        for least, told in self.told.items():
            news[least], self.told[least] = for_channel(list(self.rows.values()), least, told)
        self.save([replace(alert, notified=alert.severity) for alert in self.rows.values()])
        return news

    def fail(self, error, fingerprint, day="2026-03-01"):
        incident = Incident(Cause("failure"), "critical", Failure(error), {day: f"{day} {error}"})
        return self.save(self.lifecycle.hold_open(incident, fingerprint))

    def reject(self, *files):
        evidence = {file: f"digest of {file}" for file in files}
        incident = Incident(Cause("schema", "debt"), "critical", said("Rejected."), evidence)
        return self.save(self.lifecycle.reconcile([incident] if files else []))

    def show(self, *fields):
        return [tuple(getattr(alert, name) for name in fields) for alert in self.rows.values()]
