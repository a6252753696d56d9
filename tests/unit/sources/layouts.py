"""A table to save in row groups and partition folders."""

import pandas as pd

from ssa.config.recipe import Reading
from ssa.sources import tables
from ssa.sources.columns import Column

TABLE = pd.DataFrame({"n": range(100), "city": ["Bern", "São Paulo/SP"] * 50})
COLUMNS = [Column.of(name, column) for name, column in TABLE.items()]


def chunks(table, columns=COLUMNS, **roles):
    return list(tables.read_chunks(table, columns, Reading(), **roles))


def saved(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_csv if path.suffix == ".csv" else frame.to_parquet)(path, index=False)
    return path
