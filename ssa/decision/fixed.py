"""The rules of `alerts.policy: fixed`: a variable's status follows from its PSI and its KS distance alone.

They are the figures in the `drift` table, against the whole baseline. Significance, rank, season and harm
decide nothing. The cause and the harm are still reported, since they say what to do next.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

from ssa.decision.rules import Decision, Evidence, Rule, decide
from ssa.decision.status import Status
from ssa.drift import statistics
from ssa.drift.testing import DriftTest

FIXED_RULES: tuple[Rule[Evidence, Status], ...] = (
    Rule("too_few_rows", "insufficient", lambda e: e.test.suppressed == "too_few_rows"),
    Rule("psi_critical", "critical", lambda e: e.test.drift.psi >= e.test.limits.psi_critical),
    Rule("ks_critical", "critical", lambda e: e.test.drift.ks >= e.test.limits.ks_critical),
    Rule("psi_warning", "warning", lambda e: e.test.drift.psi >= e.test.limits.psi_warning),
    Rule("ks_warning", "warning", lambda e: e.test.drift.ks >= e.test.limits.ks_warning),
    Rule("within_limits", "ok", lambda _: True),
)


@dataclass(frozen=True, eq=False)
class LimitTest(DriftTest):
    """A test that agrees with these rules: a variable has drifted just when it reaches a limit."""

    @classmethod
    def of(cls, test: DriftTest) -> Self:
        """The same counts, with the textbook's PSI and no allowance."""
        counts = test.drift.variable.counts.tolist(), test.drift.bin_counts.tolist()
        drift = replace(test.drift, psi=statistics.psi(*counts, exact=True)[0])
        same = cls(**{field.name: getattr(test, field.name) for field in fields(test)})
        suppressed = test.suppressed if test.suppressed == "too_few_rows" else None
        return replace(same, drift=drift, adjusted=drift, seasonal_ratio=None, suppressed=suppressed)

    @property
    def lingering(self) -> bool:
        """An alert ends as soon as the figures are within the limits."""
        return self.drifted

    def _reaches(self, psi: float, ks: float) -> bool:
        return not self.suppressed and (self.drift.psi >= psi or self.drift.ks >= ks)


def decide_by_limits(evidence: Sequence[Evidence]) -> list[Decision]:
    """Each variable's decision under the fixed policy."""
    return decide([replace(e, test=LimitTest.of(e.test)) for e in evidence], FIXED_RULES)
