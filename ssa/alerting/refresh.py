"""When a timeline asks for the model to be refreshed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ssa.alerting.details import RefreshTrigger
from ssa.alerting.signals import BatchSignals, Cause, Signal
from ssa.policy import POLICY

REFRESH = Cause("refresh")


def with_refresh(timeline: Sequence[BatchSignals]) -> Iterator[BatchSignals]:
    """Add the refresh signal: a measured fall, or critical drift in two batches running or in a month.

    It lasts until `calm_batches` in a row have no drift. After a fall it also needs sound outcomes:
    a month's, or that many batches' if no month fell.
    """
    was_critical, month_fell = False, False
    calm, sound = 0, POLICY.calm_batches  # batches since the last drift, and sound ones since the last fall
    for batch in _without_echoes(timeline):
        is_month = batch.window.grain == "monthly"
        drift = [s for s in batch.signals if s.cause.kind == "drift" and not s.cause.slice and s.detail]
        critical = next((signal.detail for signal in drift if signal.severity == "critical"), None)
        trigger = None
        if batch.fall and (critical or not batch.broken):  # a broken feed's fall is no reason to retrain
            trigger = RefreshTrigger("fall", batch.batch, batch.fall)
            sound, month_fell = 0, month_fell or is_month
        elif critical and is_month:
            trigger = RefreshTrigger("critical_month", batch.batch, critical)
        elif critical and was_critical:
            trigger = RefreshTrigger("critical_streak", batch.batch, critical)
        if batch.sound:
            sound, month_fell = sound + (POLICY.calm_batches if is_month else 1), month_fell and not is_month
        if not is_month:
            was_critical, calm = critical is not None, 0 if drift else calm + 1

        # Outcomes come late, so quiet inputs since then do not show that a measured fall is over.
        lasts = drift or month_fell or (sound if is_month else min(sound, calm)) < POLICY.calm_batches
        signal = Signal(REFRESH, "critical" if trigger else "ok", trigger)
        yield replace(batch, signals=(*batch.signals, signal)) if trigger or lasts else batch


def _without_echoes(timeline: Sequence[BatchSignals]) -> Iterator[BatchSignals]:
    """Diluted in its month, a day's feed fault looks like drift and decay. So only the days count."""
    spoiled = {batch.window.month for batch in timeline if batch.broken and batch.window.grain != "monthly"}
    for batch in timeline:
        if batch.window in spoiled:
            muted = [Signal(s.cause) if s.cause.kind in {"drift", "pattern"} else s for s in batch.signals]
            batch = replace(batch, signals=muted, fall=None)
        yield batch
