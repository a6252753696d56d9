"""Outcomes as numbers."""

import numpy as np
import pandas as pd
import pytest

from ssa import DataError
from ssa.models.outputs import Output

OUTPUT = Output("binary", 1, positive="yes", outcomes=("no", "yes"))


def test_synonyms_are_outcomes_and_other_words_are_blank():
    numbers = OUTPUT.numbered(pd.Series(["YES ", "0", "true", "maybe", None]))
    np.testing.assert_equal(numbers, [1, 0, 1, np.nan, np.nan])


def test_the_public_message_quotes_no_outcome():
    with pytest.raises(DataError, match="'SECRET' is not an outcome") as caught:
        OUTPUT.numbered(pd.Series(["yes", "SECRET"]), "bad")
    assert caught.value.public == "column 'bad': a value is not an outcome; those are 'no' and 'yes'"
