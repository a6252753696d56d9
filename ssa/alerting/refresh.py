"""When a timeline asks for the model to be refreshed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ssa.alerting.details import Cleared, RefreshTrigger
from ssa.alerting.signals import BatchSignals, Cause, Signal
from ssa.decision.advice import REFRESHING
from ssa.policy import POLICY

REFRESH = Cause("refresh")


def with_refresh(timeline: Sequence[BatchSignals], *, fixed: bool = False) -> Iterator[BatchSignals]:
    """Add the refresh signal. Under the `fixed` policy, drift that outcomes have cleared stays critical."""
    plain = list(_without_echoes(timeline))
    cleared = list(_cleared(plain))
    for batch, signal in zip(plain if fixed else cleared, _refresh_signals(cleared), strict=True):
        yield replace(batch, signals=(*batch.signals, signal)) if signal else batch


def _refresh_signals(timeline: Sequence[BatchSignals]) -> Iterator[Signal | None]:
    """Each batch's, if it has one. Refresh advice decides where there is any: the signal lasts until `keep`.

    Without advice, it comes from a measured fall that no feed fault explains, or critical drift in
    two batches running or in a month. It then lasts until `calm_batches` in a row have no drift, and after a
    fall until outcomes are sound: a month's, or that many batches' if no month fell.
    """
    was_critical = month_fell = advised = False
    calm, sound = 0, POLICY.calm_batches  # batches since the last drift, and sound ones since the last fall
    for batch in timeline:
        is_month = batch.window.grain == "monthly"
        drift = [s for s in batch.signals if s.cause.kind == "drift" and not s.cause.slice and s.detail]
        critical = next((signal.detail for signal in drift if signal.severity == "critical"), None)
        if batch.advice == "keep":
            was_critical = month_fell = advised = False
            sound = POLICY.calm_batches
            yield None
            continue
        trigger = None
        if batch.fall and batch.advice in REFRESHING:
            trigger, advised = RefreshTrigger("advice", batch.batch, batch.fall), True
        elif batch.fall and (critical or not batch.broken or batch.worse_than_its_fault):
            trigger = RefreshTrigger("fall", batch.batch, batch.fall)
            sound, month_fell = 0, month_fell or is_month
        elif critical and not advised and (is_month or was_critical):
            trigger = RefreshTrigger(
                "critical_month" if is_month else "critical_streak", batch.batch, critical
            )
        if batch.sound:
            sound, month_fell = sound + (POLICY.calm_batches if is_month else 1), month_fell and not is_month
        if batch.tested and not is_month:
            was_critical, calm = critical is not None, 0 if drift else calm + 1

        # Outcomes come late, so quiet inputs since then do not show that a measured fall is over.
        lasts = (
            drift or advised or month_fell or (sound if is_month else min(sound, calm)) < POLICY.calm_batches
        )
        yield Signal(REFRESH, "critical" if trigger else "ok", trigger) if trigger or lasts else None


def _cleared(timeline: Iterable[BatchSignals]) -> Iterator[BatchSignals]:
    """Critical drift under which the advice was to keep the model is a warning, until it ends or grows."""
    cleared: dict[Cause, float] = {}
    for batch in timeline:
        if batch.advice == "keep":
            cleared |= {cause: max(shift, cleared.get(cause, 0)) for cause, shift in batch.shifts.items()}
        elif batch.advice in REFRESHING:
            cleared = {}
        if batch.window.grain != "monthly":
            cleared = {s.cause: cleared[s.cause] for s in batch.signals if s.cause in cleared}
        mild = {
            cause
            for cause, shift in cleared.items()
            if batch.shifts.get(cause, 0) <= shift + POLICY.material_share
        }
        signals = [
            Signal(s.cause, "warning", Cleared(s.detail)) if s.cause in mild and s.detail else s
            for s in batch.signals
        ]
        yield replace(batch, signals=signals)


def _without_echoes(timeline: Sequence[BatchSignals]) -> Iterator[BatchSignals]:
    """A month must not repeat its days' advice, or overrule them on what is a fault.

    Diluted in it, a day's feed fault looks like drift. And drift that crept in over its days looks abrupt.
    """
    days = [batch for batch in timeline if batch.window.grain != "monthly"]
    spoiled = {batch.window.month for batch in days if batch.broken}
    sound = {batch.window.month for batch in days if not batch.broken}
    advised = {batch.window.month for batch in days if batch.advice in REFRESHING}
    gradual = {
        (batch.window.month, Cause("feed", signal.cause.variable, signal.cause.slice))
        for batch in days
        for signal in batch.signals
        if signal.cause.kind == "drift" and signal.detail
    }
    for batch in timeline:
        if batch.window.grain == "monthly":
            batch = replace(
                batch, signals=[s for s in batch.signals if (batch.window, s.cause) not in gradual]
            )
        if batch.window in spoiled:
            muted = [Signal(s.cause) if s.cause.kind in {"drift", "pattern"} else s for s in batch.signals]
            # A month's outcomes are measured without its broken days, if it has any others.
            counts = batch.window in sound and not batch.measured_with_faults
            batch = replace(batch, signals=muted, fall=batch.fall if counts else None)
        yield replace(batch, fall=None) if batch.window in advised else batch
