"""The hold-out as a second reference: training may have been sampled otherwise, or earlier."""

from ssa.drift.fitted import Fitted
from ssa.drift.testing import DriftTest
from ssa.drift.univariate import Drift
from ssa.profiling.bins import Variable
from ssa.profiling.rows import Rows


def resembles(fitted: Fitted, sample: Rows, test: DriftTest) -> bool:
    """Whether a variable cannot be told from the hold-out's, and is far nearer to that than to training's."""
    labelled, columns = fitted.labelled, fitted.distribution.columns
    if labelled.fitting_rows < len(labelled.training) or not len(labelled.validation):
        return False
    variable = Variable.fit(test.name, columns(labelled.validation)[test.name])
    drift = Drift.measure(variable, variable.grid.count(columns(sample)[test.name]))
    differs = drift.ks_p < test.level or drift.chi2_p < test.level or drift.outside.rose(0, test.level)
    return not differs and 2 * drift.shift <= test.drift.shift
