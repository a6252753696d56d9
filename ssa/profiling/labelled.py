"""The labelled rows: the samples of training and of the hold-out that a baseline keeps."""

from dataclasses import dataclass, replace

from ssa.profiling.distribution import Slice, members
from ssa.profiling.rows import Rows


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Whole rows with their forecasts, for what counts of single variables cannot show."""

    training: Rows
    """A sample, in random order."""
    fitting_rows: int
    """How many of its first rows may be fitted on. With no hold-out, `validation` is made from the rest."""
    validation: Rows
    """The hold-out, or else perturbed training rows. It has outcomes, if enough are known."""
    measured: bool
    """Whether `validation` is a real hold-out, with real outcomes."""

    @classmethod
    def of(cls, training: Rows, fitting_rows: int, validation: Rows) -> "LabelledRows":
        """Work out `measured`: only a real hold-out leaves all of training to be fitted on."""
        measured = validation.outcomes is not None and fitting_rows == len(training)
        return cls(training, fitting_rows, validation, measured)

    def within(self, key: Slice) -> "LabelledRows":
        """The rows of one slice."""
        training, validation = (r.take(members(r.columns, key)) for r in (self.training, self.validation))
        return replace(self, training=training, validation=validation)
