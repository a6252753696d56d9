"""Errors that a user can mend. Each message names the cause and the mend."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SsaError(Exception):
    """The base of every error that a user can mend.

    A message that quotes a record, or another library's error, needs `public`: the same without the quote.
    The message is for whoever made the call. Only `public` is stored, logged or sent.
    """

    withheld: str | None = None
    """The whole message, if this error is a `redacted` copy."""

    def __init__(self, message: str, column: str | None = None, *, public: str | None = None) -> None:
        super().__init__(message)
        self.column, self.public = column, public or message


class ConfigError(SsaError):
    """A setting or an argument is wrong."""


class DataError(SsaError):
    """A table cannot be read as it is."""


class ModelError(SsaError):
    """The model cannot be loaded, failed, or is not the baseline's."""


class ModelTimeoutError(SsaError):
    """The model gave no answer in time. A `ModelError` would be taken for its refusal of those records."""


class StoreError(SsaError):
    """A saved baseline or the database cannot be used."""


class LostStoreError(StoreError):
    """The private database is missing, or cannot be read."""


def public(error: BaseException) -> str:
    """What may be stored, logged or sent of any error. Other libraries' messages may quote a record."""
    if isinstance(error, SsaError):
        return error.public
    return type(error).__name__ + (f": {error}" if isinstance(error, OSError) else "")


@contextmanager
def redacted() -> Iterator[None]:
    """Raise errors with their public message and no cause, for a caller that keeps them, as Prefect does."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        if isinstance(error, SsaError):
            copy = type(error)(error.public, error.column)
            copy.withheld = error.withheld or str(error)
        else:
            copy = SsaError(public(error))
            copy.withheld = f"{public(error)}: {error}"
        raise copy.with_traceback(error.__traceback__) from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a mistyped one, or nothing."""
    spellings = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
