"""Propose a config from a user's own files."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from ssa.baseline import Baseline
from ssa.config.recipe import Reading
from ssa.errors import ConfigError, DataError, suggestion
from ssa.formatting import listing, percent
from ssa.models.loading import resolve
from ssa.policy import POLICY
from ssa.sources import amounts, limits, tables, times
from ssa.sources.columns import Column
from ssa.sources.raw import to_arrow
from ssa.sources.values import Unreadable, label

_KEY = re.compile(r"(?i:^|[\s_.-])(?i:id|key|uuid)$|[a-z]I[Dd]$|^(?i:id)[\s_.-]|^Unnamed: 0$")
_CODE = re.compile(r"(?i)zip|postal|(^|[\s_.-])(post)?(code|id)$")
_FORECAST = re.compile(r"(?i)^(forecast|prediction|predicted|probability|proba?|y_?pred|y_?hat)$")
_DATE = re.compile(r"(?i)date|day|(^|[\s_.-])(at|on|ts|time|timestamp)$")
_TIME_FORMATS = {True: "%d/%m/%Y", False: "%m/%d/%Y"}


@dataclass(frozen=True)
class Setting:
    """A key of the proposed config, with the comment that goes above it."""

    key: str
    value: Any
    """None leaves the key in the file as a comment, with its example."""
    why: str
    inferred: bool = False
    example: str = ""


def propose(training: str, given: Mapping[str, Any], *, holdout: str | None = None) -> list[Setting]:
    """Settings for the columns, cadence and threshold. What is `given` is kept."""
    reading = {key: given[key] for key in ["decimal", "time_format"] if given.get(key)}
    named = [given.get(key) for key in ["target", "forecast", "id", "time"]]
    with tables.naming(training, ""):
        read = tables.TrainingTable.read(training, Reading(**reading), {}, named)
        if (table := read.frame).empty:
            raise DataError("it has no rows")
    for key in "target", "forecast":
        if (name := given.get(key)) and name not in table:
            raise ConfigError(f"--{key}: {training} has no column {name!r}.{suggestion(name, table.columns)}")
    nested = [name for name in table.columns if _is_nested(table[name])]
    model = resolve(given["model"]) if given.get("model") else None
    features = set(model.features or ()) if model else set()
    excluded = {given.get("target"), given.get("forecast"), *nested}
    free = [name for name in table.columns if name not in excluded]
    dates = [name for name in free if _is_time(table[name])]
    others = f" {listing(dates[1:])} could serve too." if dates[1:] else ""
    guessed = {
        "forecast": None if model else next(filter(_FORECAST.match, free), None),
        "time": next(iter(dates), None),
        "id": next((n for n in free if n not in dates[:1] and _is_key(table[n], n in features)), None),
    }
    chosen = {key: given.get(key) or value for key, value in guessed.items()}
    inputs = [name for name in free if name not in chosen.values() and name in (features or free)]
    too_varied = [name for name in inputs if limits.has_too_many_levels(table[name], None)]
    untyped = {*too_varied, *read.amounts}  # the model shows how it takes amounts
    types = {n: kind for n in inputs if n not in untyped and (kind := _kind(table[n]))}
    recipe = {**chosen, "target": given.get("target"), "positive": given.get("positive"), "types": types}
    stamps = table.get(chosen["time"] or "")
    if stamps is not None and (form := _time_format(stamps)):
        reading.setdefault("time_format", form)
    recipe |= {"ignore": nested + too_varied, "reading": reading}

    def setting(key: str, why: str, example: str) -> Setting:
        return Setting(key, recipe[key], why, bool(recipe[key]) and not given.get(key), example)

    by_day = f"Rows are grouped into days by it. Without it, each file is one batch.{others}"
    settings = [
        setting("forecast", "With no model at hand: the column of logged forecasts.", "score"),
        setting("target", "The outcome that the model predicts.", "defaulted"),
        setting("positive", "The outcome that is the event. Needless for 0/1, true/false and yes/no.", "bad"),
        setting("id", "Names each row, and is not tested.", "application_id"),
        setting("time", by_day, "applied_at"),
        *_amounts_read_as_text(table[[name for name, kind in types.items() if kind == "text"]]),
        *_calendar(stamps, reading.get("time_format")),
        *[Setting("reading", reading, "How the files spell numbers and dates.", True)] * bool(reading),
        Setting("types", types, "Each input is a number, a category (numbers that are codes) or text.", True),
    ]
    if recipe["ignore"]:
        why = f"These hold more than one value in a cell, or more than {limits.LEVELS:,} distinct ones."
        settings.append(Setting("ignore", recipe["ignore"], why, True))
    if model or chosen["forecast"]:
        baseline = Baseline.fit(training if read.amounts else table, model=model, holdout=holdout, **recipe)
        settings += _threshold(baseline, table.get(given.get("target")))
    return settings


def _is_nested(column: "pd.Series[Any]") -> bool:
    return column.dtype == object and any(map(pd.api.types.is_list_like, column.dropna()[:1]))


def _amounts_read_as_text(texts: pd.DataFrame) -> Iterator[Setting]:
    """Columns that look like amounts, and are text only because of some of their values."""
    spoilers = {name: amounts.spoiler(to_arrow(column)) for name, column in texts.items()}
    bad = [f"{name} has {value!r}" for name, value in spoilers.items() if value]
    if bad:
        why = f"Read as text, not numbers: {listing(bad)}. Mend such values, or name those that mean blank."
        yield Setting("reading", None, why, True, "{blanks: [unknown]}")


def _is_key(column: "pd.Series[Any]", model_takes_it: bool) -> bool:
    distinct = column.nunique() / len(column)
    if _KEY.search(str(column.name)):
        return distinct > 0.5
    if model_takes_it or distinct < 1:
        return False
    counts_up = column.dtype.kind == "i" and bool((column.diff()[1:] == 1).all())
    return counts_up or pd.api.types.is_string_dtype(column)


def _is_time(column: "pd.Series[Any]") -> bool:
    if Column.of("", column[:1000]).kind == "time":
        return True
    if not pd.api.types.is_string_dtype(column) and not _DATE.search(str(column.name)):
        return False
    try:
        times.days(to_arrow(column.dropna()[:200]), "UTC", _time_format(column) or _TIME_FORMATS[True])
    except Unreadable:
        return False
    return bool(column.notna().any())


def _time_format(column: "pd.Series[Any]") -> str | None:
    order = times.day_first(pd.Index(column.dropna().unique()).astype("str").str.strip())
    return None if order is None else _TIME_FORMATS[order]


def _kind(column: "pd.Series[Any]") -> str | None:
    kind = Column.of(str(column.name), column).kind
    if kind == "number":
        code = _CODE.search(str(column.name)) and (column.dropna() % 1 == 0).all()
        return "category" if code and not limits.has_too_many_levels(column, "category") else "number"
    return "text" if kind == "text" else None


def _calendar(column: "pd.Series[Any] | None", form: str | None) -> Iterator[Setting]:
    """The time zone and the cadence. Daily needs enough rows in a week, and more than two days a month."""
    zone = getattr(getattr(getattr(column, "dtype", None), "tz", None), "key", None)
    yield Setting("timezone", zone, "Where days begin and end. UTC by default.", example="Europe/Paris")
    if column is None:
        yield Setting("cadence", "daily", "Training has no dates to go by. Or: monthly.", True)
        return
    with tables.locating(str(column.name), 0):
        days = times.days(to_arrow(column.dropna()), "UTC", form)
    per_day = len(days) / (np.ptp(days).astype(int) + 1)
    days_a_month = len(np.unique(days)) / len(np.unique(days.astype("M8[M]")))
    daily = per_day * 7 >= POLICY.min_rows and days_a_month > 2
    why = f"Training has about {per_day:,.0f} rows a day."
    yield Setting("cadence", "daily" if daily else "monthly", why, True)


def _threshold(baseline: Baseline, outcomes: "pd.Series[Any] | None") -> Iterator[Setting]:
    """For a binary model, the threshold at which the predicted positive rate matches the base rate."""
    output = baseline.snapshot.metadata.output
    if output.task != "binary":
        return
    why = "A forecast at or above it is a predicted positive."
    if outcomes is None:
        yield Setting("threshold", None, why, example="0.5")
        return
    rate = float((outcomes.dropna().map(label) == output.positive).mean())
    grid = baseline.snapshot.distribution.forecasts[0].grid
    at_or_above = grid.counts[-2::-1].cumsum()[::-1][1::2] / grid.counts[:-1].sum()
    threshold = float(f"{grid.knots[np.abs(at_or_above - rate).argmin()]:.3g}")
    why += f" This one flags about {percent(rate)}, the rate of events."
    yield Setting("threshold", threshold, why, True)


def _yaml(setting: Setting) -> str:
    if setting.value is None:
        return f"# {setting.key}: {setting.example}\n"
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10_000  # a long path stays on its line
    yaml.dump({setting.key: setting.value}, text)
    return text.getvalue()


def render(settings: list[Setting]) -> str:
    """The config as YAML, with a comment above each key."""
    return "\n".join(f"# {setting.why}\n{_yaml(setting)}" for setting in settings)


def describe(setting: Setting) -> str:
    """An inferred setting, for the terminal."""
    if setting.key != "types":
        value = "not set" if setting.value is None else _yaml(setting).partition(":")[2].strip()
        return f"{value}. {setting.why}"
    names = {kind: [n for n in setting.value if setting.value[n] == kind] for kind in setting.value.values()}
    return "; ".join(f"{kind}: {listing(names[kind], 8)}" for kind in names)
