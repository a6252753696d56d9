"""Bring a day's rows from a SQL database to the monitor. Put your own query here."""

import os
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import sqlalchemy
from prefect import task

ADDRESS = "SSA_DATABASE_URL"
"""The environment variable that holds a SQLAlchemy URL. Prefect would store a parameter, password and all."""


@task(retries=3, retry_delay_seconds=[1, 5, 20])
def fetch_day(table: str, time: str, day: date, folder: Path) -> int:
    """Write the day's rows to a Parquet file, and return their number. A day with none leaves no file."""
    *schema, name = table.split(".")
    column = sqlalchemy.column(time, sqlalchemy.Date)
    query = (
        sqlalchemy.select(sqlalchemy.text("*"))
        .select_from(sqlalchemy.table(name, schema=".".join(schema) or None))
        .where(column >= day, column < day + timedelta(1))
    )
    engine = sqlalchemy.create_engine(os.environ[ADDRESS], poolclass=sqlalchemy.NullPool)
    rows = pd.read_sql(query, engine, dtype_backend="pyarrow")
    if len(rows):
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{day}.parquet.part"  # the monitor skips such a name
        rows.to_parquet(draft, index=False)
        draft.replace(draft.with_suffix(""))
    return len(rows)
