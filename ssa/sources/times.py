"""Read time stamps, and find the day that each belongs to.

Pandas parses them. Its `guess_datetime_format` is not used, since it knows no two-digit years, and takes
03/04/2026 for 4 March.
"""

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
_DAY_AND_MONTH = re.compile(r"^(\d{1,2})([-/.])(\d{1,2})(?=[-/.](?:\d{4}|\d{2})\b)")
_UNAMBIGUOUS = r"^\d{4}[-/.]\d\d?(?:[-/.]\d|$)|^(?:19|20)\d{6}(?:T|$)|[A-Za-z]{3}.*\d{4}|\d-[A-Za-z]{3}-\d\d"
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_SERIAL = r"\d{1,5}(?:[.,]\d+)?"
_SERIALS = 36_526, 73_051  # the years 2000 to 2099, far from the counts of days that SAS and Unix keep
_CALENDAR = np.datetime64("1000-01-01"), np.datetime64("9999-12-31")
_MEND = "set `reading.time_format`, such as '%d/%m/%Y'"


def days(array: pa.Array, zone: str, form: str | None, *, optional: bool = False) -> Array:
    """Each row's calendar day in the zone. A time with no offset is taken to be in that zone already."""
    return days_of(local_times(array, zone, form).to_numpy(), optional=optional)


def days_of(times: Array, *, optional: bool = False) -> Array:
    """The calendar days of wall-clock times. A zone can take a placeholder beyond Python's dates."""
    dates: Array = np.clip(times.astype("datetime64[D]"), *_CALENDAR)
    if (blank := np.isnat(dates)).any() and not optional:
        raise Unreadable(int(blank.argmax()), "", "is blank, so the row belongs to no day")
    return dates


def local_times(array: pa.Array, zone: str, form: str | None) -> pd.DatetimeIndex:
    """Wall-clock times in the zone. `form` is the config's `reading.time_format`."""
    return _read(array, form, lambda times: _local(times, zone))


def written_and_local(array: pa.Array, zone: str, form: str | None) -> tuple[Array, Array]:
    """Times as written, but in UTC if they have an offset; and then wall-clock times in the zone."""
    written = local_times(array, "UTC", form).to_numpy()
    return written, written if zone == "UTC" else local_times(array, zone, form).to_numpy()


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
    serials = _excel_serials(text, form)
    is_serial = ~np.isnan(serials)
    if is_serial.any():
        since = pd.to_timedelta((serials[is_serial] * 86_400_000).round(), unit="ms")
        parsed[:-1][is_serial] = naive(pd.Timestamp("1899-12-30") + since)
    try:
        for part, utc in (aware, True), (~aware & ~is_serial, False):
            if part.any():
                parsed[:-1][part] = naive(_parse(text[part], None if form == "excel" else form, utc))
    except Unreadable as error:
        raise Unreadable(int((labels == error.value).argmax()), error.value, error.reason) from None
    return pd.DatetimeIndex(parsed[labels.codes])


def _excel_serials(text: "pd.Index[str]", form: str | None) -> Floats:
    """The days that a spreadsheet's serial numbers count, and NaN for all other text."""
    serials = np.full(len(text), np.nan)
    if form in {None, "excel"} or re.search(r"[-/. ]", form or ""):  # other formats spell bare numbers too
        numbers = np.asarray(text.str.fullmatch(_SERIAL), bool)
        serials[numbers] = text[numbers].str.replace(",", ".").astype(float)
    plausible = (serials >= _SERIALS[0]) & (serials < _SERIALS[1])
    return serials if form == "excel" else np.where(plausible, serials, np.nan)


def day_first(text: "pd.Index[str]") -> bool | None:
    """Whether dates such as 03/04/2026 start with the day, if any of them settles it."""
    pairs = [(int(match[1]), int(match[3])) for match in map(_DAY_AND_MONTH.match, text) if match]
    if any(first > 12 for first, _ in pairs):
        return True
    return False if any(second > 12 for _, second in pairs) else None


def _local(times: pd.DatetimeIndex, zone: str) -> pd.DatetimeIndex:
    return times.tz_convert(zone).tz_localize(None) if times.tz else times


def _parse(text: "pd.Index[str]", form: str | None, utc: bool) -> pd.DatetimeIndex:
    """Parse with pandas: by the given format, or else as ISO 8601, or else each value in its own format."""
    if form in {"s", "ms"}:
        seconds = pd.to_numeric(text.to_numpy(), errors="coerce") / (1000 if form == "ms" else 1)
        parsed = pd.to_datetime(seconds.tolist(), unit="s", utc=True, errors="coerce")
        return _require_all(parsed, text, f"is not a Unix time in {form}")
    if form:
        parsed = pd.to_datetime(text, format=form, utc=utc or "%z" in form, errors="coerce")
        if not parsed.hasnans:
            return parsed
    dates, clear = text, np.asarray(text.str.contains(_UNAMBIGUOUS), bool)
    if not clear.all() and _require_one_order(text[~clear], form):
        dates = text.where(clear, text.str.replace(_DAY_AND_MONTH, r"\3\2\1", regex=True))  # month first
    parsed = pd.to_datetime(dates, format="ISO8601", utc=utc, errors="coerce")
    if parsed.hasnans:
        parsed = pd.to_datetime(dates, format="mixed", utc=utc, errors="coerce")
    return _require_all(parsed, text, f"is not a date; {_MEND}")


def _require_one_order(text: "pd.Index[str]", form: str | None) -> bool:
    """Whether the day comes first. The format or a date must settle it, since pandas would guess."""
    dayfirst = (
        form.index("%d") < form.index("%m") if form and "%d" in form and "%m" in form else day_first(text)
    )
    for value in text:
        if not (match := _DAY_AND_MONTH.match(value)):
            mend = "set `reading.time_format` to `excel`, `s` or `ms`" if _NUMBER.fullmatch(value) else _MEND
            raise Unreadable(0, value, f"is not a date; {mend}")
        first, second = int(match[1]), int(match[3])
        if dayfirst is None and first != second:
            raise Unreadable(0, value, f"may be day/month or month/day; {_MEND}")
        if (second if dayfirst else first) > 12:
            raise Unreadable(0, value, f"has its day and month in another order than expected; {_MEND}")
    return bool(dayfirst)


def _require_all(parsed: pd.DatetimeIndex, text: "pd.Index[str]", reason: str) -> pd.DatetimeIndex:
    if parsed.hasnans:
        raise Unreadable(0, text[int(parsed.isna().argmax())], reason)
    return parsed
