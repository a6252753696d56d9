"""Read and validate settings, with errors that name the key."""

import io
import math
import os
import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ssa.errors import ConfigError, suggestion


def as_list(given: Any) -> Any:
    """Where a list is wanted, one item will do."""
    return given if isinstance(given, list | tuple) else [given]


def as_table(given: Any) -> Any:
    """Read an Arrow stream, which may not be readable twice, into a table. All else is returned as it is."""
    if not hasattr(given, "__arrow_c_stream__"):
        return given
    import pandas as pd
    import pyarrow as pa

    try:
        return given if isinstance(given, pd.DataFrame) else pa.table(given)
    except pa.ArrowInvalid:
        raise ConfigError(f"This {type(given).__name__} cannot be read as a table.") from None


def as_location(given: Any) -> Any:
    """A path or a URL as a string, or a table as a DataFrame or an Arrow table."""
    if hasattr(given, "__arrow_c_stream__"):
        return as_table(given)
    if not isinstance(given, str | os.PathLike | int | float):  # YAML reads a name such as 2026 as a number
        raise _NotALocation(f"give a path, a URL or a table, not a {type(given).__name__}")
    if re.search(r"://[^/]*:[^/]*@|://.*\?.*=", str(given)):
        raise ConfigError("A URL is stored and shown, so keep its credentials in the environment.")
    return str(given)


class _NotALocation(ConfigError, ValueError):
    """As a ValueError, it has pydantic name the key."""


Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Share = Annotated[float, Field(gt=0, le=1)]
Size = Annotated[float, Field(gt=0)]


class Settings(BaseModel):
    """Frozen settings that refuse an unknown key and suggest the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                known = f" Known keys: {', '.join(cls.model_fields)}."
                raise ValueError(f"unknown key {key!r}.{suggestion(str(key), cls.model_fields) or known}")
        return given


S = TypeVar("S", bound=Settings)


def read_yaml(path: str | Path) -> dict[str, Any]:
    """A config file's keys, less those with no value. It may be UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_path

    try:
        readings = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
        text = min(readings, key=lambda reading: reading.encoding != "utf_8", default="")
        stream = io.StringIO(unicodedata.normalize("NFC", str(text)).replace("\u00a0", " "))
        stream.name = str(path)
        given = YAML(typ="safe", pure=True).load(stream)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. `ssa init` writes a config.") from None
    except YAMLError as error:
        raise ConfigError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(given, dict):
        raise ConfigError(f"{path} must hold `key: value` lines. `ssa init` writes a config.")
    return {key: value for key, value in given.items() if value is not None}


def parse(kind: type[S], given: Any, source: str) -> S:
    """Validate settings, and word each fault for a person."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        faults = [
            ": ".join(filter(None, [source, ".".join(map(str, fault["loc"])), _reason(fault)]))
            for fault in error.errors()
        ]
        raise ConfigError("\n".join(faults)) from None


def _reason(fault: Any) -> str:
    missing = fault["type"] == "missing"
    return "this key is required" if missing else str(fault["msg"]).removeprefix("Value error, ")
