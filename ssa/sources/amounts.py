"""Amounts: numbers that are written with a percent sign, a currency sign or an accountant's minus."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssa.arrays import Floats
from ssa.sources import values
from ssa.sources.values import Unreadable

Unit: TypeAlias = str
"""What a column is counted in: "%", a currency's sign, "fraction" for shares of 1, or "" if it is unknown."""

_SIGN, _SPACE = r"(?:[A-Z]{0,2}\p{Sc}|%)", r" \x{a0}\x{202f}"
_PADDING = rf"[-+\x{{2212}}(){_SPACE}]*"
_MARKS = f"{_PADDING}{_SIGN}?{_PADDING}"
_CELL = rf"^(?P<before>{_MARKS})(?P<digits>[.,]?\d(?:[\d.,'{_SPACE}]*\d)?)(?P<after>{_MARKS})$"
_MARKED = r"\p{Sc}|%|\d\s*[-)]\s*$"
_AMOUNT = r"^[-+($€£ ]*\d[\d,. ]*[-)%$€£]?$"
_DOTTED = r"\.\d\d?\."  # dates, versions and network addresses
_MAYBE_GROUPED = r"^-?[1-9]\d{0,2}\.\d{3}$"


class _Form(NamedTuple):
    """What stands around a cell's digits, with {} for them."""

    template: str

    @property
    def unit(self) -> str:
        return re.sub(r"[-+\u2212(){}\s]", "", self.template)

    @property
    def sign(self) -> str | None:
        """The number's own sign, or None if the marks make no sense."""
        marks = re.sub(r"[^-+(){}]", "", self.template.replace("\u2212", "-"))
        return {"{}": "", "+{}": "", "-{}": "-", "{}-": "-", "({})": "-"}.get(marks)

    @property
    def leads_with_currency(self) -> bool:
        return self.unit not in {"", "%"} and self.unit in self.template.partition("{}")[0]


class _Cells(NamedTuple):
    """A column's cells, taken apart."""

    plain: pa.Array
    """Each as a plain number. One that is no amount is as it was."""
    forms: list[_Form]
    """The distinct ones, in order of first use."""
    form_of_cell: pa.Array

    @classmethod
    def of(cls, text: pa.Array, blanks: Collection[str]) -> "_Cells":
        text = pc.utf8_trim_whitespace(values.decoded(text).cast(pa.string()))
        text = pc.if_else(pc.is_in(text, pa.array(blanks, pa.string())), None, text)
        zeroed = pc.replace_substring_regex(text, r"^(\p{Sc})\s*-$", r"\10")  # a spreadsheet's "$ -"
        before, digits, after = pc.extract_regex(zeroed, _CELL).flatten()
        templates = pc.binary_join_element_wise(before, after, "{}").dictionary_encode()
        forms = list(map(_Form, templates.dictionary.to_pylist()))
        signs = pa.array([form.sign for form in forms], pa.string()).take(templates.indices)
        return cls(
            pc.coalesce(pc.binary_join_element_wise(signs, digits, ""), text), forms, templates.indices
        )

    @property
    def unit(self) -> str:
        """That of the first cell that has one."""
        return next((form.unit for form in self.forms if form.unit), "")

    def where(self, chosen: list[bool]) -> pa.Array:
        """Which cells have one of the chosen forms."""
        return pa.array(chosen, pa.bool_()).take(self.form_of_cell).fill_null(False)

    def decimal(self, given: str | None) -> str | None:
        """With no other clue, the comma of $1,200 separates thousands."""
        shown = given or values.decimal_mark("\n".join(self.plain.drop_null()[:10_000].to_pylist()))
        leading = self.where([form.leads_with_currency for form in self.forms])
        return shown or ("." if pc.and_(leading, pc.match_substring(self.plain, ",")).true_count else None)


def are_marked(text: pa.Array) -> bool:
    """Whether any cell has a mark of an amount."""
    return bool(pc.match_substring_regex(values.decoded(text), _MARKED).true_count)


def unit_of(text: pa.Array) -> Unit:
    """The sign that some amounts are written with, if they have one."""
    return _Cells.of(text, ()).unit


def numbers(array: pa.Array, decimal: str | None, blanks: Collection[str], unit: Unit = "") -> Floats:
    """As `values.numbers`, for a column in this unit. 12.92% is 12.92, unless the unit is "fraction"."""
    try:
        return values.numbers(array, decimal=decimal, blanks=blanks)
    except Unreadable:
        if not (values.is_text((text := values.decoded(array)).type) and are_marked(text)):
            raise
    try:
        return _marked_numbers(_Cells.of(text, blanks), decimal, blanks, unit)
    except Unreadable as error:
        error.value = text[error.position].as_py()
        raise


def spoiler(text: pa.Array) -> str | None:
    """The first value that keeps a column of amounts from being numbers, if it looks like one."""
    text = values.decoded(text).drop_null()
    levels = text[:10_000].unique()
    if len(levels) > 20 and values.is_text(text.type):
        amounts = pc.and_not(*(pc.match_substring_regex(levels, form) for form in (_AMOUNT, _DOTTED)))
        try:
            if amounts.true_count > 0.9 * len(levels):
                numbers(text.unique(), None, ())
        except Unreadable as error:
            return str(error.value)
    return None


def _marked_numbers(cells: _Cells, decimal: str | None, blanks: Collection[str], unit: Unit) -> Floats:
    decimal = cells.decimal(decimal)
    floats = values.numbers(cells.plain, decimal=decimal, blanks=blanks)
    expected = cells.unit if unit in {"", "fraction"} else unit
    foreign = cells.where([form.unit not in {"", expected} for form in cells.forms])
    _refuse(foreign, f"is not in {expected}, as the column is; convert it")
    if not decimal and expected not in {"", "%", "$", "£"}:  # €1.200 is as often twelve hundred
        _refuse(pc.match_substring_regex(cells.plain, _MAYBE_GROUPED), values.DOUBTFUL_MARK, ambiguous=True)
    if (unit, expected) != ("fraction", "%"):
        return floats
    percent = cells.where([form.unit == "%" for form in cells.forms])
    if 0 < np.nanmax(np.abs(floats), initial=0) <= 1:
        _refuse(percent, "fits training's range both as it is and divided by 100; save it with no sign")
    return np.where(percent, (floats / 100).round(15), floats)


def _refuse(cells: pa.Array, reason: str, *, ambiguous: bool = False) -> None:
    if (position := pc.index(cells, True).as_py()) >= 0:
        raise Unreadable(position, "", reason, ambiguous=ambiguous)


@dataclass(frozen=True)
class Spelling:
    """How training writes its amounts, for a model that takes them as text. It is in the baseline's JSON."""

    positive: str
    negative: str
    """Both have {} for the digits."""
    point: str
    grouping: str
    decimals: int
    """The fewest. A number that needs more gets them."""

    @classmethod
    def of(cls, text: pa.Array, decimal: str | None) -> "Spelling":
        """The commonest form of each sign."""
        cells = _Cells.of(text, ())
        counts = np.bincount(cells.form_of_cell.drop_null(), minlength=len(cells.forms))
        templates = {cells.forms[i].sign: cells.forms[i].template for i in np.argsort(counts, kind="stable")}
        positive = templates.get("", re.sub(r"[-\u2212()]", "", templates.get("-", "")))
        point, digits = cells.decimal(decimal) or ".", cells.plain.filter(cells.form_of_cell.is_valid())
        separators = pc.extract_regex(digits, rf"\d(?P<mark>[^\d{point}])\d").drop_null().field("mark")
        fractions = pc.replace_substring_regex(digits, rf"^[^{point}]*[{point}]?", "")
        grouping, decimals = "".join(separators[:1].to_pylist()), pc.min(pc.utf8_length(fractions)).as_py()
        return cls(positive, templates.get("-", f"-{positive}"), point, grouping, decimals)

    def spell(self, number: float) -> str:
        """A number as training would write it."""
        whole, _, fraction = np.format_float_positional(abs(number), 12, trim="-").partition(".")
        digits = re.sub(r"\B(?=(\d{3})+$)", self.grouping, whole)
        if fraction := fraction.ljust(self.decimals, "0"):
            digits += self.point + fraction
        return (self.negative if number < 0 else self.positive).format(digits)
