"""A small table with each kind of column, and ways to read it back."""

import numpy as np
import pandas as pd

from ssa.config.recipe import Reading
from ssa.sources import tables
from ssa.sources.columns import Column

TABLE = pd.DataFrame(
    {
        "Loan Size": [1200.5, 99.25, np.nan, 15000.0] * 30,
        "count": [1, 2, 3, 1000] * 30,
        "city": ["Zürich", "Besançon", None, 'a, "b";\nc'] * 30,
        "owner": [True, False, True, True] * 30,
    }
)


CLEAN = TABLE.to_csv(index=False)


def read(path, reading=None):
    columns = [Column.of(name, column) for name, column in TABLE.items()]
    frame = tables.read_frame(path, columns, reading or Reading())
    return pd.DataFrame({column.name: column.for_model(frame[column.name]) for column in columns})


def training(path, text, **reading):
    path.write_text(text, encoding="utf-8")
    return tables.read_training(path, Reading(**reading), {})
