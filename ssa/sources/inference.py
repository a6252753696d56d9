"""Give a training column of text the type that its values show."""

import logging
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssa.arrays import Array, Floats
from ssa.config.recipe import Reading, TypeName
from ssa.sources import amounts, values
from ssa.sources.raw import to_arrow
from ssa.sources.values import Unreadable

log = logging.getLogger(__name__)


def typed(text: pa.Array, reading: Reading, decimal: str | None, declared: TypeName | None) -> Any:
    """Numbers if every cell is one, unless leading zeros show that they are codes; else truths or text."""
    if declared != "text":
        try:
            values.numbers(text[:100], decimal=decimal, blanks=reading.blanks)  # fails fast on words
            numbers = values.numbers(text, decimal=decimal, blanks=reading.blanks)
        except Unreadable as error:
            if (declared == "number" or (error.ambiguous and not decimal)) and not amounts.are_marked(text):
                raise
        else:
            padded = pc.any(pc.match_substring_regex(text, r"^\s*0\d+\s*$")).as_py()
            # Text such as NA or ? is blank among numbers, but is not a number.
            if declared == "number" or not (padded or (np.isnan(numbers).all() and "NA" in text.to_pylist())):
                return _narrowed(text, numbers)
    blanks = values.TEXT_BLANKS.union(reading.blanks)
    bare = pc.utf8_trim_whitespace(text)
    blank = pc.is_in(bare, pa.array([*blanks, None], pa.string()))
    words = pd.Series(pd.array(pc.if_else(blank, None, text), dtype="str"))
    truth = pc.is_in(pc.utf8_lower(bare), pa.array(["true", "false"]))
    if declared != "text" and pc.all(pc.or_(blank, truth)).as_py():
        return words.map(lambda word: word.strip().lower() == "true", na_action="ignore").infer_objects()
    return words


def as_amounts(
    column: "pd.Series[Any]", reading: Reading, decimal: str | None, declared: TypeName | None
) -> Array | None:
    """A column's numbers, if it is text such as 12.92%, $1,200 or (350) throughout."""
    if declared not in {None, "number"} or column.dtype.kind not in "OU" or column.dtype == "category":
        return None
    try:
        if not declared:
            amounts.numbers(to_arrow(column.iloc[:100]), decimal, reading.blanks)  # fails fast on words
    except Unreadable as error:
        if not error.ambiguous:
            return None
    if not (values.is_text((text := to_arrow(column)).type) and amounts.are_marked(text)):
        return None
    try:
        return _narrowed(text, amounts.numbers(text, decimal, reading.blanks))
    except Unreadable as error:
        if declared or (error.ambiguous and not decimal):
            raise
        return None


def _narrowed(text: pa.Array, numbers: Floats) -> Array:
    """Whole numbers as integers."""
    integers = (numbers == numbers.round()).all() and np.abs(numbers).max(initial=0) < 2**63
    return np.asarray(values.exact(text, numbers), np.int64) if integers else numbers


def warn_of_amounts(file: str, name: str, column: "pd.Series[str]") -> None:
    """Log the row that made a column of amounts text."""
    if value := amounts.spoiler(to_arrow(column)):
        mend = "Mend it, add it to `reading.blanks`, or list the column under `types` as text"
        row = (column.str.strip() == value.strip()).argmax() + 1
        log.warning("%s: column %r is read as text, since row %d is not a number. %s", file, name, row, mend)
