"""A training column's type: how to read it from any batch, and how to hand it to the model."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssa.config.recipe import Label, Reading, TypeName
from ssa.errors import DataError
from ssa.sources import amounts, times, values
from ssa.sources.amounts import Spelling, Unit

Kind = Literal["number", "code", "boolean", "text", "time"]
"""A code is a number that is treated as a label."""
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal"}


@dataclass(frozen=True)
class Column:
    """Its `repr` is part of a baseline's digest, and its field names are in the baseline's JSON."""

    name: str
    kind: Kind
    dtype: str
    """The pandas dtype that the model gets."""
    categories: tuple[Label, ...] = ()
    ordered: bool = False
    originals: dict[str, Label] = field(default_factory=dict)
    """Training's levels that are not plain text (padded, blank-like or not text at all), by label."""
    unit: Unit = field(default="", repr=False)
    spelling: Spelling | None = field(default=None, repr=False)
    """For numbers that the model takes as text."""
    levels: tuple[str, ...] = field(default=(), repr=False)
    """If training's labels are listed here, any other text stays as the file spells it."""

    @classmethod
    def of(cls, name: str, column: "pd.Series[Any]", declared: TypeName | None = None) -> "Column":
        """The type of a training column. `declared` is its entry in the config's `types`."""
        if isinstance(column.dtype, pd.ArrowDtype) and not _round_trips_by_name(column.dtype):
            column = pa.array(column).to_pandas()
        dtype = column.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            categories = tuple(_as_label(level) for level in dtype.categories.tolist())
            return cls(name, "text", "category", categories, bool(dtype.ordered), _originals(categories))
        inferred = pd.api.types.infer_dtype(column)
        if inferred in {"datetime64", "datetime", "date"}:
            return cls(name, "time", str(dtype))
        if inferred == "boolean":
            return cls(name, "boolean", str(dtype))
        if inferred in _NUMERIC:
            return cls(name, "number" if declared in {None, "number"} else "code", str(dtype))
        if declared == "number":
            return cls(name, "number", "float64")
        try:
            return cls(name, "text", str(dtype), originals=_originals(column.dropna().unique()))
        except TypeError:
            raise DataError(f"column {name!r} holds more than one value in a cell; ignore it", name) from None

    @property
    def integer(self) -> bool:
        """Whether the model takes it as integers."""
        return self.dtype.lower().startswith(("int", "uint"))

    def keeping_new_text(self, levels: Iterable[str]) -> "Column":
        """The same column, but text that is none of these levels in any spelling is not tidied."""
        return replace(self, levels=tuple(levels)) if self.kind == "text" else self

    def with_categories(self, column: "pd.Series[Any]") -> "Column":
        """The same column, but these values' new levels are not blank to the model."""
        if self.dtype != "category" or not all(isinstance(level, str) for level in self.categories):
            return self
        return replace(self, categories=tuple(dict.fromkeys([*self.categories, *column.cat.categories])))

    def read(self, array: pa.Array, reading: Reading, decimal: str | None = None) -> Any:
        """The column as floats, times or a categorical of labels, whatever type the file stored."""
        if self.kind == "text":
            codes, text = values.distinct(array)
            return values.categorical(codes, self._levels(text, reading.blanks))
        if self.kind == "boolean":
            return values.labels(array, lambda text: values.truth(text, reading.blanks))
        if self.kind == "time":
            return times.local_times(array, self._zone or "UTC", reading.time_format).to_numpy()
        single = self.dtype.lower() in {"float32", "float[pyarrow]"}
        if array.type == pa.float32() and not single:
            array, decimal, reading = array.cast(pa.string()), ".", Reading()  # so that 0.1 stays 0.1
        numbers = amounts.numbers(array, reading.decimal or decimal, reading.blanks, self.unit)
        if single:
            numbers = numbers.astype(np.float32).astype(np.float64)
        return values.labels(values.exact(array, numbers), str) if self.kind == "code" else numbers

    def for_model(self, column: "pd.Series[Any]") -> Any:
        """A frame's column, in training's dtype."""
        if self.kind == "time":
            stamps = column.dt.tz_localize(self._zone, ambiguous=np.ones(len(column), bool))
            with suppress(pd.errors.OutOfBoundsDatetime):  # nanoseconds cannot hold 9999-12-31
                return stamps.dt.date if self.dtype == "object" else stamps.astype(self._dtype)
            return stamps
        if self.spelling:
            positions, distinct = pd.factorize(column.to_numpy())
            spelled = pd.array(list(map(self.spelling.spell, distinct)), dtype=self._dtype)
            return pd.Series(spelled.take(positions, allow_fill=True), dtype=self._dtype, copy=False)
        if self.kind == "number":
            return self._numbers(column.to_numpy(copy=True))  # a model may write to what it is given
        labels, codes = column.cat.categories, column.cat.codes.to_numpy()
        if self.kind == "code":
            numbers = pd.to_numeric(labels.to_numpy())
            if self.dtype == numbers.dtype.name == "int64" and -1 not in codes:
                return numbers[codes]  # floats would round long codes
            return self._numbers(np.append(labels.to_numpy(float), np.nan)[codes])
        if self.kind == "boolean":
            booleans = np.array([*(labels == "True").tolist(), np.nan], object)[codes]
            return pd.Series(booleans, dtype=object if self.dtype == "bool" and -1 in codes else self._dtype)
        levels = [self.originals.get(label, label) for label in labels.tolist()] if self.originals else labels
        if self.dtype == "category":
            known = np.array([*(self._code_of.get(level, -1) for level in np.asarray(levels, object)), -1])
            return pd.Categorical.from_codes(known[codes], dtype=self._dtype)
        taken = pd.array(levels, dtype=self._dtype).take(codes, allow_fill=True)
        return pd.Series(taken, dtype=self._dtype, copy=False)

    def _numbers(self, numbers: Any) -> Any:
        if self.integer:
            present = numbers if isinstance(self._dtype, np.dtype) else numbers[~np.isnan(numbers)]
            with np.errstate(invalid="ignore"):
                if not (present.astype(getattr(self._dtype, "numpy_dtype", self._dtype)) == present).all():
                    return numbers
        return numbers if self.dtype == "float64" else pd.Series(numbers).astype(self._dtype)

    def _levels(self, text: pa.Array, blanks: tuple[str, ...]) -> pa.Array:
        """Each text as training spells it, or else tidied."""
        tidy = values.tidy(text)
        levels = values.without_blanks(tidy)
        if self.originals:
            spelled, tidied = self._spellings
            positions = pc.coalesce(pc.index_in(text, spelled), pc.index_in(tidy, tidied))
            levels = pc.coalesce(spelled.take(positions), levels)
        if self.levels:
            levels = pc.if_else(pc.or_(levels.is_null(), pc.is_in(levels, self._known)), levels, text)
        return pc.if_else(pc.is_in(tidy, values.texts(blanks)), None, levels) if blanks else levels

    @cached_property
    def _known(self) -> pa.Array:
        return values.texts(self.levels)

    @cached_property
    def _code_of(self) -> dict[Label, int]:
        return {level: code for code, level in enumerate(self.categories)}

    @cached_property
    def _spellings(self) -> tuple[pa.Array, pa.Array]:
        """The labels of `originals`, as they are and tidied. Of several that tidy alike, the last counts."""
        spelled = values.texts(reversed(self.originals))
        return spelled, values.tidy(spelled)

    @cached_property
    def _dtype(self) -> Any:
        if self.dtype == "category":
            return pd.CategoricalDtype(list(self.categories), self.ordered)
        return pd.api.types.pandas_dtype(self.dtype)

    @property
    def _zone(self) -> Any:
        return getattr(self._dtype, "tz", None)


def _round_trips_by_name(dtype: pd.ArrowDtype) -> bool:
    """Whether pandas can rebuild the dtype from its name, which is all that a baseline keeps."""
    try:
        pd.api.types.pandas_dtype(str(dtype))
    except (TypeError, NotImplementedError):
        return False
    return dtype.pyarrow_dtype not in {pa.null(), pa.string_view()}


def _as_label(value: Any) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, Label) else str(value)


def _originals(levels: Any) -> dict[str, Label]:
    by_label = {values.label(level): _as_label(level) for level in levels}
    tidy = dict(zip(by_label, values.tidy(values.texts(by_label)).to_pylist(), strict=True))
    ambiguous = {tidy[label] for label in by_label if label != tidy[label]} | values.TEXT_BLANKS
    return {label: level for label, level in by_label.items() if tidy[label] in ambiguous or level != label}
