"""A monitor's settings: its YAML file, or the keywords of `ssa.Monitor`."""

import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from ssa.config.explain import ReasonSettings
from ssa.config.recipe import Recipe, Zone
from ssa.config.thresholds import Thresholds
from ssa.config.validation import Settings, as_list, as_location, parse, read_yaml
from ssa.errors import ConfigError

if TYPE_CHECKING:
    from ssa.arrays import Floats


def _variable_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("give the name of an environment variable that holds the URL, and not the URL")
    return name


def _cluster(given: int | str | None) -> int | str | None:
    if (isinstance(given, int) and given < 1) or (isinstance(given, str) and ":" not in given):
        raise ValueError("give a number of workers, or a scheduler's address such as tcp://dask:8786")
    return given


def _on_disk(name: Any) -> Any:
    if "://" in str(name):
        raise ValueError("it must be a folder on a disk, and not a URL")
    return str(name) if isinstance(name, Path) else name


def _day(given: Any) -> date:
    try:
        return date.fromisoformat(str(given)[:10])
    except ValueError:
        raise ValueError("give a date as year, month and day, such as 2012-06-30") from None


Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Location = Annotated[Any, AfterValidator(as_location)]
"""A path or a URL, as a string. From Python, also a table."""
Locations = Annotated[tuple[Location, ...], BeforeValidator(as_list)]


def _as_member(given: Any) -> Any:
    if isinstance(given, tuple) and len(given) == 2:
        return {"model": given[0], "weight": given[1]}
    return given if isinstance(given, Member | dict | list | int | float) else {"model": given}


class Member(Settings):
    """One model of a weighted blend."""

    model: Any
    """A file or a "module:callable". From Python, also the model itself."""
    weight: Annotated[float, Field(gt=0)] = 1


Members = Annotated[tuple[Annotated[Member, BeforeValidator(_as_member)], ...], BeforeValidator(as_list)]


class Expectation(Settings):
    """A Great Expectations check on each value of a column."""

    type: str
    kwargs: dict[str, Any]


class Outcomes(Settings):
    """How outcomes arrive, and when a batch has enough of them."""

    horizon: int | None = Field(default=None, ge=0)
    """Days from scoring until a record's outcome is final."""
    time: str | None = None
    acted: str | None = None
    coverage: float = Field(default=0.9, gt=0, le=1)
    only_events: bool = False
    as_of: Annotated[date, BeforeValidator(_day)] | None = Field(default=None, repr=False)
    """The last day that the outcomes cover. Digests use the repr, and a new date must read no file again."""

    @model_validator(mode="after")
    def _knows_when_silence_counts(self) -> Self:
        if self.only_events and self.horizon is None:
            raise ValueError("`only_events` needs a `horizon`")
        return self


class Costs(Settings):
    """Each is a number, or the name of a column."""

    event: Amount | str
    action: Amount | str
    prevention: Annotated[float, Field(ge=0, le=1)] | str = 1

    model_config = Settings.model_config | {"coerce_numbers_to_str": False}

    @property
    def columns(self) -> list[str]:
        """The columns that the costs name."""
        return [value for value in dict.fromkeys(dict(self).values()) if isinstance(value, str)]

    def of(self, rows: int, columns: Mapping[str, Any]) -> "tuple[Floats, Floats]":
        """What acting on each record prevents if it is an event, and what it costs."""
        import numpy as np

        event, action, prevention = (
            np.asarray(columns[value], float) if isinstance(value, str) else np.full(rows, float(value))
            for value in (self.event, self.action, self.prevention)
        )
        return event * prevention, action


class Channel(Settings):
    """Where to notify: the environment variable that holds an Apprise URL, and the least severity."""

    env: Annotated[str, AfterValidator(_variable_name)]
    severity: Literal["warning", "critical"] = "warning"


class Schedule(Settings):
    """When `ssa serve` runs, as cron expressions."""

    daily: str = "0 6 * * *"
    monthly: str = "0 7 1 * *"
    timezone: Zone | None = None
    settle: float = Field(default=60, ge=0)
    """Seconds for which a file must not have changed."""
    overdue: Annotated[float, Field(gt=0)] | Literal[False] | None = None
    """Hours with no new rows before an alert. None learns it from the feed's delivery cadence."""


class StoredReasons(ReasonSettings):
    """The reason codes that a run stores."""

    records: int = Field(default=100, ge=0)
    """How many of each batch's highest forecasts a run explains."""


class Config(Recipe):
    """A monitor's settings: the keys of its YAML file."""

    name: Annotated[str, Field(pattern=r"^\w[\w .-]*$", max_length=100)]
    training: Location
    model: Annotated[Members, Field(min_length=1)] | None = None
    model_timeout: Annotated[float, Field(gt=0, le=1e6)] | Literal[False] = 600
    """Seconds for which the model may load, or work on one call."""
    holdout: Location | None = None
    batches: Locations = ()
    labels: Locations = ()
    cadence: Literal["daily", "monthly"] = "daily"
    alerts: Thresholds = Field(default_factory=Thresholds)
    reasons: StoredReasons = Field(default_factory=StoredReasons)
    outcomes: Outcomes = Field(default_factory=Outcomes)
    costs: Costs | None = None
    notify: Annotated[tuple[Channel, ...], BeforeValidator(as_list)] = ()
    retrain: str | None = None
    expectations: tuple[Expectation, ...] = ()
    schedule: Schedule = Field(default_factory=Schedule)
    retention: int | None = Field(default=None, ge=1)
    """Days for which row-level data is kept."""
    dask: Annotated[int | str | None, AfterValidator(_cluster)] = None
    store: Annotated[str, BeforeValidator(_on_disk)] = "ssa-data"
    _folder: Path = PrivateAttr(default_factory=Path.cwd)
    _from_file: bool = PrivateAttr(default=False)

    @model_validator(mode="after")
    def _needs_forecasts(self) -> Self:
        if not self.model and not self.forecast:
            raise ValueError("set `model`, or `forecast` to the column that holds the logged forecasts")
        return self

    @model_validator(mode="after")
    def _outlasts_outcomes(self) -> Self:
        if self.retention and self.outcomes.horizon and self.retention <= self.outcomes.horizon + 31:
            raise ValueError(
                "`retention` must exceed `outcomes.horizon` by over 31 days, or no month is evaluated"
            )
        return self

    @classmethod
    def load(cls, source: "str | Path | Config | None" = None, /, **keys: Any) -> Self:
        """Start from a YAML file, another config or nothing. `keys` override, and None unsets a key."""
        if isinstance(source, Config):
            given, folder = {key: getattr(source, key) for key in source.model_fields_set}, source.folder
        elif isinstance(source, str | os.PathLike):
            given, folder = read_yaml(source), Path(source).absolute().parent.resolve()
        elif source is None:
            given, folder = {}, Path.cwd()
        else:
            raise ConfigError(f"Give a YAML file, or the keys as keywords, not a {type(source).__name__}.")
        given = {key: value for key, value in (given | keys).items() if value is not None}
        config = parse(cls, given, str(source) if isinstance(source, str | os.PathLike) else "Monitor")
        config._folder = folder
        config._from_file = source._from_file if isinstance(source, Config) else source is not None
        return config

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return self._folder

    @property
    def anchor(self) -> Path:
        """Where the ledger's names of files start: the config file's folder, or else the store's parent."""
        return self._folder if self._from_file else self.store_folder.resolve().parent

    @property
    def store_folder(self) -> Path:
        """Where the store is."""
        return self.path(self.store)

    @property
    def schedule_zone(self) -> str:
        """The time zone of the schedules."""
        return self.schedule.timezone or self.timezone

    @property
    def workers(self) -> int:
        """The number of Dask workers that the work is cut up for."""
        return 16 if isinstance(self.dask, str) else self.dask or 1

    @property
    def recipe(self) -> dict[str, Any]:
        """The keywords for `Baseline.fit`."""
        given = {key: getattr(self, key) for key in Recipe.model_fields}
        return given | {"side_tables": _located(self.side_tables, self._folder)}

    def path(self, relative: str) -> Path:
        """A path from the config's folder."""
        return self._folder / Path(relative).expanduser()


def _located(side_tables: dict[str, Any], folder: Path) -> dict[str, Any]:
    return {
        name: table if hasattr(table, "__arrow_c_stream__") else folder / Path(str(table)).expanduser()
        for name, table in side_tables.items()
    }


def load_recipe(path: Path, overrides: dict[str, Any]) -> Recipe:
    """The recipe of a YAML file, which need not be a whole monitor's."""
    others = Config.model_fields.keys() - Recipe.model_fields.keys()
    given = {key: value for key, value in read_yaml(path).items() if key not in others}
    located = _located(parse(Recipe, given, str(path)).side_tables, path.parent)
    return parse(Recipe, given | {"side_tables": located} | overrides, str(path))
