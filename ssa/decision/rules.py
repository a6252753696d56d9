"""Give each variable its status: critical means that material harm is expected."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ssa.drift.testing import Call, Status

MATERIAL_JOIN = 0.25  # of rows


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=["ok", "insufficient", "warning", "critical"].index, default="ok")


def with_statuses(calls: Sequence[Call]) -> list[Call]:
    inputs, forecasts = [c for c in calls if not c.is_forecast], [c for c in calls if c.is_forecast]
    total = None if forecasts[0].broken else forecasts[0].harm  # a broken log's harm is no input's
    costly = total is not None and _weight(forecasts[0]) >= 1
    # Harm that is material only in sum falls to the input that gives most of it.
    leader = max((call for call in inputs if call.shifted or call.cause), key=_weight, default=None)
    if not (leader and total and total.weight(leader.limits) >= 1) or _weight(leader) >= 1:
        leader = None
    inputs = [replace(call, status=_status(call, costly, call is leader)) for call in inputs]

    # The forecast moves for the same reason as the gravest alerting input.
    alerting = [call for call in inputs if call.alerting]
    mover = max(
        alerting, key=lambda call: (call.status == "critical", _weight(call), call.watched), default=None
    )
    for call in forecasts:
        status = _status(call, costly, False)
        if mover and not call.drifted and not call.fault:
            status = "ok"  # the harm is the input's, and the forecast hardly shows it
        if mover and not call.broken and (call.fault or mover.watched or mover.status == "critical"):
            call = replace(call, fault=mover.fault, cause=mover.cause)
        inputs.append(replace(call, status=status, cause="feed" if call.fault else call.cause))
    return inputs


def _weight(call: Call) -> float:
    return call.harm.weight(call.limits) if call.harm else 0


def _status(call: Call, costly: bool, leads: bool) -> Status:
    """A population's harm is what all its changes cost together, so one margin's alone does not decide."""
    harmful = _weight(call) >= 1 and (costly or call.cause != "population")
    if harmful or leads or (call.harm is None and (call.broken or (call.matters and call.large))):
        return "critical"
    slight = call.fault and call.fault.kind == "relationship" and call.fault.share < MATERIAL_JOIN
    return (
        "warning"
        if call.outside or (call.matters and (call.drifted or (call.fault and not slight)))
        else "ok"
    )
