"""Read stored or spelled values as numbers, truth values and labels. Nothing is guessed or rounded."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssa.arrays import Array, Floats
from ssa.sources.limits import CELL_CHARACTERS

TEXT_BLANKS = frozenset({"", "NULL", "null", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "\\N"})
"""`NA` and `None` are not here: they are a country and a common answer."""
_TEXT_BLANKS = pa.array(sorted(TEXT_BLANKS), pa.large_string())
_STR = pd.StringDtype(na_value=np.nan)
_SHEET_ERRORS = {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_NO_NUMBER = {"na", "n.a.", "none", "nil", "?", ".", "-", "--"}
NUMBER_BLANKS = frozenset({*map(str.lower, TEXT_BLANKS), *_SHEET_ERRORS, *_NO_NUMBER})
DOUBTFUL_MARK = 'leaves the decimal mark in doubt; set `reading.decimal` to "." or ","'
_TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], "True"),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], "False"),
}


class Unreadable(Exception):
    """A value is not what its column holds. The caller knows the file and the column."""

    def __init__(self, position: int, value: Any, reason: str, *, ambiguous: bool = False) -> None:
        self.position, self.value, self.reason, self.ambiguous = position, value, reason, ambiguous


def is_text(kind: pa.DataType) -> bool:
    """Whether a type is one of Arrow's string types."""
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def decoded(array: pa.Array) -> pa.Array:
    """An array without its dictionary encoding."""
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def label(value: Any) -> str:
    """A value's text. 7 and 7.0 are one label, since a blank turns a column of integers into floats."""
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)


def tidy(text: pa.Array) -> pa.Array:
    """Text without the differences that cannot be seen: padding, no-break spaces, the coding of accents."""
    if pc.string_is_ascii(text).false_count:  # Arrow's own NFC leaves accents apart in older releases
        composed = texts(word and unicodedata.normalize("NFC", word) for word in text.to_pylist())
        text = pc.replace_substring(composed, "\u00a0", " ")
    return pc.utf8_trim_whitespace(text)


def texts(strings: Iterable[str | None]) -> pa.Array:
    """Strings as an Arrow array, of one type even if there are none."""
    return pa.array(list(strings), pa.large_string())


def decimal_mark(cells: str) -> str | None:
    """The decimal mark that some cells, one on each line, leave no doubt about."""
    for mark, other in (".", ","), (",", "."):
        m, o = re.escape(mark), re.escape(other)
        could_be_grouping = rf"[1-9]\d{{0,2}}{m}\d{{3}}$"
        decimal = rf"^[-+]?(?!{could_be_grouping})(\d+|\d{{1,3}}({o}\d{{3}})+){m}\d+$"
        if re.search(decimal, cells, re.MULTILINE):
            return mark
    return None


def numbers(array: pa.Array, *, decimal: str | None = None, blanks: Collection[str] = ()) -> Floats:
    """Stored or spelled numbers as floats, with NaN for a blank. Any other value raises Unreadable."""
    array = decoded(array)
    if pa.types.is_decimal(array.type):
        array, decimal = array.cast(pa.string()), "."
    if is_text(array.type):
        array = _spelled_numbers(array, decimal, blanks)
    elif not _is_numeric(array.type):
        raise Unreadable(0, array[0].as_py() if len(array) else "", "is not a number")
    array = array.cast(pa.float64(), safe=False) if array.null_count else array
    floats = np.asarray(array.to_numpy(zero_copy_only=False), np.float64)
    # A number that stands for a blank does so however it is stored or spelled.
    sentinels = [float(word) for word in blanks if re.fullmatch(r"-?\d+(\.\d+)?", word)]
    return np.where(np.isin(floats, sentinels), np.nan, floats) if sentinels else floats


def exact(array: pa.Array, floats: Floats) -> pa.Array:
    """The floats that were read from an array, or its own integers if floats are too short for them."""
    if (np.abs(floats) >= 2**53).any():
        with suppress(pa.ArrowInvalid):
            digits = pc.utf8_trim_whitespace(array.cast(pa.string()))
            return _blanked(digits, pa.array(np.isnan(floats))).cast(pa.int64())
    return pa.array(floats, from_pandas=True)


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(kind in {pa.null(), pa.bool_()} or pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _spelled_numbers(text: pa.Array, decimal: str | None, blanks: Collection[str]) -> pa.Array:
    words = pa.array([*NUMBER_BLANKS, *map(str.lower, blanks)])
    if decimal != "," and not blanks:
        with suppress(pa.ArrowInvalid):  # the fast path, for plain numbers and empty cells
            return _blanked(text, pc.equal(text, "")).cast(pa.float64())
    text = pc.utf8_trim_whitespace(text.cast(pa.large_string()))
    text = _blanked(text, pc.is_in(pc.utf8_lower(text), words))
    mark = decimal or decimal_mark("\n".join(text.drop_null()[:10_000].to_pylist()))
    point = re.escape(mark or ".")
    group = "[ '\u00a0\u202f" + {".": ",", ",": ".", None: ""}[mark] + "]"
    digits = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)({point}\d*)?|{point}\d+"
    valid = pc.match_substring_regex(text, rf"(?i)^[-+\x{{2212}}]?(({digits})(e[-+]?\d+)?|inf|infinity)$")
    if (position := pc.index(valid, False).as_py()) >= 0:
        value = text[position].as_py()
        if re.fullmatch(r"[-+]?\d+([.,]\d{3})*[.,]\d+", value):
            raise Unreadable(position, value, DOUBTFUL_MARK, ambiguous=True)
        if re.search(r"\d", value):
            raise Unreadable(position, value, "is not a plain number; save it with no unit or words")
        raise Unreadable(position, value, "is not a number; if it means blank, add it to `reading.blanks`")
    text = pc.replace_substring(pc.replace_substring_regex(text, group + r"|^\+", ""), "\u2212", "-")
    return pc.replace_substring(text, ",", ".").cast(pa.float64())


def _blanked(text: pa.Array, where: pa.Array) -> pa.Array:
    return pc.if_else(where, None, text) if pc.any(where).as_py() else text


def require_labels(array: pa.Array) -> None:
    """Refuse nested values, and text beyond the limit of length."""
    if pa.types.is_nested(array.type):
        raise Unreadable(0, array[0].as_py() if len(array) else "", "is not a single value")
    coded = pa.types.is_dictionary(array.type)
    text = array.dictionary if coded else array
    if text.type in {pa.string(), pa.large_string()} and _most_bytes(text) > CELL_CHARACTERS:
        long = pc.greater(pc.utf8_length(text), CELL_CHARACTERS)
        if (position := pc.index(long.take(array.indices) if coded else long, True).as_py()) >= 0:
            reason = f"starts a value of more than {CELL_CHARACTERS:,} characters, which is the limit"
            raise Unreadable(position, array[position].as_py(), reason)


def _most_bytes(text: pa.Array) -> int:
    size: int = text.get_total_buffer_size()
    return size if size <= CELL_CHARACTERS else pc.max(pc.binary_length(text)).as_py() or 0


def labels(array: pa.Array, name_of: Callable[[str], str | None]) -> "pd.Categorical[str]":
    """Each value's label, or None for a blank, worked out once for each distinct value."""
    codes, levels = distinct(array)
    names = []
    for i, text in enumerate(levels.to_pylist()):
        try:
            names.append(None if text is None else name_of(text))
        except ValueError as error:
            raise Unreadable(int((codes == i).argmax()), text, str(error)) from None
    return categorical(codes, texts(names))


def distinct(array: pa.Array) -> tuple[Array, pa.Array]:
    """Dictionary-encode: each value's code (-1 for a blank), and the text of the distinct values."""
    require_labels(array)
    encoded = array.dictionary_encode()
    levels = encoded.dictionary
    if not is_text(levels.type):
        levels = texts(None if v is None or v != v else label(v) for v in levels.to_pylist())
    return _codes(encoded), levels.cast(pa.large_string())


def categorical(codes: Array, names: pa.Array) -> "pd.Categorical[str]":
    """A categorical from codes into `names`, which may repeat or be blank."""
    encoded = names.dictionary_encode()
    categories = pd.Index(pd.array(encoded.dictionary, dtype=_STR))
    new_codes = np.append(_codes(encoded), np.int32(-1))
    return pd.Categorical.from_codes(new_codes[codes], categories, validate=False)


def _codes(encoded: pa.DictionaryArray) -> Array:
    codes = encoded.indices.cast(pa.int32())
    return np.asarray(codes.fill_null(-1) if codes.null_count else codes)


def without_blanks(text: pa.Array) -> pa.Array:
    """Text with null for each of the usual spellings of a blank."""
    return _blanked(text, pc.is_in(text, _TEXT_BLANKS))


def truth(text: str, blanks: Collection[str] = ()) -> str | None:
    """The label "True" or "False" for a word such as yes or 0, and None for a blank."""
    word = text.strip()
    if word.lower() in NUMBER_BLANKS or word in blanks:
        return None
    if word.lower() not in _TRUTH:
        raise ValueError("is neither true nor false")
    return _TRUTH[word.lower()]
