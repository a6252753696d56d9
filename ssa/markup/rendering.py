"""Fill templates. Whatever is put into one is escaped."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined

from ssa.formatting import counted
from ssa.markup import words

TEMPLATES = Path(__file__).with_name("templates")


@cache
def environment(*folders: Path) -> Environment:
    """The shared templates, and those of some other folders."""
    jinja = Environment(
        loader=FileSystemLoader([TEMPLATES, *folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    # Compiling takes longer than a day's drawing, but the temporary folder may be closed to us.
    with suppress(OSError, RuntimeError):
        jinja.bytecode_cache = FileSystemBytecodeCache()
    filters = [words.figure, words.share, words.measure, words.harm, words.columns]
    jinja.filters |= {function.__name__: function for function in [*filters, counted]}
    jinja.tests |= {"usual": words.usual, "unsure": words.unsure}
    jinja.globals.update(STATUSES=words.STATUSES, METRICS=words.METRICS)
    return jinja


def for_notebook(template: str, **values: object) -> str:
    """A result as a notebook shows it: with no script, so that it survives saving and sharing."""
    return environment().get_template(template).render(values)
