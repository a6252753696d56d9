"""Pages may be mailed or hosted, so what a message quotes from a single record is cut out."""

import re

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_CUTS = [
    (re.compile(pattern, re.DOTALL), kept)
    for pattern, kept in [
        (r"(reached its alert level on .*?), for .*(\. The highest scored )", r"\1\2"),
        (rf"(, row [\d,]+: ){_QUOTED}", r"\1the value"),
        (rf"{_QUOTED}( is not an outcome)", r"a value\1"),
        (rf"(column {_QUOTED}: ){_QUOTED}", r"\1a value"),
        (rf"(as JSON Lines needs): {_QUOTED}", r"\1"),
        (r", as far out as -?\d(?:[\d,.]*\d)?(?:e[-+]\d+)?", ""),
        (rf"(the quote) before {_QUOTED}", r"\1"),
        # Another library's error may quote anything.
        (r"(it cannot be read|failed with \w+): .*?( Mend the file or the config|\Z)", r"\1.\2"),
        (r"(A scheduled run failed): .*(\. Mend the cause)", r"\1, and `ssa alerts` says why\2"),
    ]
]


def without_records(message: str) -> str:
    for pattern, kept in _CUTS:
        message = pattern.sub(kept, message)
    return message
