"""Read time stamps, and find the day that each belongs to."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssa.arrays import Array, Floats
from ssa.sources import values
from ssa.sources.values import Unreadable

_OFFSET = r"\d:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
_DAY_AND_MONTH = re.compile(r"^(\d{1,2})[-/.](\d{1,2})[-/.](?:\d{4}|\d{2})\b")
_WHOLE_DATE = r"^\d{4}[-/.]\d\d?(?:[-/.]\d|$)|^(?:19|20)\d{6}(?:T|$)|[A-Za-z]{3}.*\d{4}|\d-[A-Za-z]{3}-\d\d"
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_SERIAL = r"\d{1,5}(?:[.,]\d+)?"
_SERIALS = 36_526, 73_051  # the years 2000 to 2099, far from the counts of days that SAS and Unix keep
_MEND = "set `reading.time_format`, such as '%d/%m/%Y'"


def days(array: pa.Array, zone: str, form: str | None, *, optional: bool = False) -> Array:
    """Each row's calendar day in the zone. A time with no offset is taken to be in that zone already."""
    found = local_times(array, zone, form).to_numpy().astype("datetime64[D]")
    if (blank := np.isnat(found)).any() and not optional:
        raise Unreadable(int(blank.argmax()), "", "is blank, so the row belongs to no day")
    return found


def local_times(array: pa.Array, zone: str, form: str | None) -> pd.DatetimeIndex:
    return _read(array, form, lambda times: _local(times, zone))


def instants(array: pa.Array, zone: str, form: str | None) -> pd.DatetimeIndex:
    """Times in UTC. One with no offset, in an hour that the clocks repeat, is taken as the first."""

    def in_utc(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
        if not times.tz:
            times = times.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
        return _local(times, "UTC").as_unit("us")

    return _read(array, form, in_utc)


def _read(
    array: pa.Array, form: str | None, naive: Callable[[pd.DatetimeIndex], pd.DatetimeIndex]
) -> pd.DatetimeIndex:
    if pa.types.is_timestamp(array.type) or pa.types.is_date(array.type):
        return naive(pd.DatetimeIndex(array.to_pandas(date_as_object=False)))
    codes, spelled = values.distinct(array)
    labels = values.categorical(codes, values.without_blanks(pc.utf8_trim_whitespace(spelled)))
    text = labels.categories
    parsed = np.full(len(text) + 1, np.datetime64("NaT", "us"))
    aware = np.asarray(text.str.contains(_OFFSET), bool)
    serial = _serials(text, form)
    counted = ~np.isnan(serial)
    if counted.any():
        since = pd.to_timedelta((serial[counted] * 86_400_000).round(), unit="ms")
        parsed[:-1][counted] = naive(pd.Timestamp("1899-12-30") + since)
    try:
        for part, utc in (aware, True), (~aware & ~counted, False):
            if part.any():
                parsed[:-1][part] = naive(_parse(text[part], None if form == "excel" else form, utc))
    except Unreadable as fault:
        raise Unreadable(int((labels == fault.value).argmax()), fault.value, fault.reason) from None
    return pd.DatetimeIndex(parsed[labels.codes])


def _serials(text: "pd.Index[str]", form: str | None) -> Floats:
    """The days that a spreadsheet's serial numbers count, and NaN for all other text."""
    found = np.full(len(text), np.nan)
    if form in {None, "excel"} or re.search(r"[-/. ]", form or ""):  # other formats spell bare numbers too
        numbers = np.asarray(text.str.fullmatch(_SERIAL), bool)
        found[numbers] = text[numbers].str.replace(",", ".").astype(float)
    return (
        found if form == "excel" else np.where((found >= _SERIALS[0]) & (found < _SERIALS[1]), found, np.nan)
    )


def day_first(text: "pd.Index[str]") -> bool | None:
    """Whether dates such as 03/04/2026 start with the day, if any of them settles it."""
    pairs = [(int(found[1]), int(found[2])) for found in map(_DAY_AND_MONTH.match, text) if found]
    if any(first > 12 for first, _ in pairs):
        return True
    return False if any(second > 12 for _, second in pairs) else None


def _local(times: pd.DatetimeIndex, zone: str) -> pd.DatetimeIndex:
    return times.tz_convert(zone).tz_localize(None) if times.tz else times


def _parse(text: "pd.Index[str]", form: str | None, utc: bool) -> pd.DatetimeIndex:
    if form in {"s", "ms"}:
        seconds = pd.to_numeric(text.to_numpy(), errors="coerce") / (1000 if form == "ms" else 1)
        parsed = pd.to_datetime(seconds.tolist(), unit="s", utc=True, errors="coerce")
        return _all_read(parsed, text, f"is not a Unix time in {form}")
    if form:
        parsed = pd.to_datetime(text, format=form, utc=utc or "%z" in form, errors="coerce")
        if not parsed.hasnans:
            return parsed

    whole = np.asarray(text.str.contains(_WHOLE_DATE), bool)
    if whole.all():
        parsed = pd.to_datetime(text, format="ISO8601", utc=utc, errors="coerce")
        if parsed.hasnans:
            parsed = pd.to_datetime(text, format="mixed", utc=utc, errors="coerce")
        return _all_read(parsed, text, f"is not a date; {_MEND}")

    shown = day_first(text)
    told = form.index("%d") < form.index("%m") if form and "%d" in form and "%m" in form else None
    for value in text[~whole]:
        found = _DAY_AND_MONTH.match(value)
        if not found:
            mend = "set `reading.time_format` to `excel`, `s` or `ms`" if _NUMBER.fullmatch(value) else _MEND
            raise Unreadable(0, value, f"is not a date; {mend}")
        first, second = int(found[1]), int(found[2])
        if shown is None and told is None and first != second:
            raise Unreadable(0, value, f"may be day/month or month/day; {_MEND}")
        if (second if (shown if told is None else told) else first) > 12:
            raise Unreadable(0, value, f"has its day and month in another order than expected; {_MEND}")
    dayfirst = bool(shown if told is None else told)
    times = [
        pd.to_datetime(value, dayfirst=dayfirst and not iso, utc=utc, errors="coerce", format="mixed")
        for value, iso in ((text[whole], True), (text[~whole], False))
    ]
    order = np.argsort(np.concatenate([np.flatnonzero(whole), np.flatnonzero(~whole)]))
    return _all_read(pd.DatetimeIndex(times[0].append(times[1]))[order], text, f"is not a date; {_MEND}")


def _all_read(parsed: pd.DatetimeIndex, text: "pd.Index[str]", reason: str) -> pd.DatetimeIndex:
    if parsed.hasnans:
        raise Unreadable(0, text[int(parsed.isna().argmax())], reason)
    return parsed
