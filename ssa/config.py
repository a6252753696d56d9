"""A monitor's YAML file."""

import io
import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ssa.core.detectors import Detector, Name
from ssa.core.options import Costs, ReasonSettings, Sensitivity
from ssa.core.thresholds import Names, Settings, Thresholds, as_list
from ssa.errors import ConfigError

S = TypeVar("S", bound=Settings)
TypeName = Literal["number", "category", "text"]
Label = bool | int | float | str


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone. Use a name such as Europe/Paris.") from None
    return name


def _variable_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("give the name of an environment variable that holds the URL, and not the URL")
    return name


def _cluster(given: int | str | None) -> int | str | None:
    if (isinstance(given, int) and given < 1) or (isinstance(given, str) and ":" not in given):
        raise ValueError("give a number of workers, or a scheduler's address such as tcp://dask:8786")
    return given


def _on_disk(name: str) -> str:
    if "://" in name:
        raise ValueError("it must be a folder on a disk, and not a URL")
    return name


def without_secrets(name: str) -> str:
    if re.search(r"://[^/]*:[^/]*@|://.*\?.*=", name):
        raise ConfigError("A URL is stored and shown, so keep its credentials in the environment.")
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]
Location = Annotated[str, AfterValidator(without_secrets)]
Locations = Annotated[tuple[Location, ...], BeforeValidator(as_list)]


def _as_member(given: Any) -> Any:
    return {"model": given} if isinstance(given, str) else given


class Reading(Settings):
    """How files spell their values, where that cannot be seen from the file."""

    blanks: Annotated[
        tuple[str, ...],
        # YAML reads a bare NULL as nothing, and that spelling is a blank already.
        BeforeValidator(lambda given: [word for word in as_list(given) if word is not None]),
    ] = ()
    decimal: Literal[".", ","] | None = None
    time_format: str | None = None


class Recipe(Settings):
    """What shapes a baseline: the keyword arguments of `Baseline.fit`."""

    forecast: str | None = None
    target: str | None = None
    positive: Label | None = None
    id: str | None = None
    time: str | None = None
    timezone: Zone = "UTC"
    threshold: float | None = None
    slices: Names = ()
    inputs: Names | None = None
    ignore: Names = ()
    types: dict[str, TypeName] = Field(default_factory=dict)
    reading: Reading = Field(default_factory=Reading)
    sensitivity: Sensitivity = Field(default_factory=Sensitivity)
    detectors: dict[Name, Detector] = Field(default_factory=dict)
    side_tables: dict[Name, Any] = Field(default_factory=dict)

    @property
    def named(self) -> list[str | None]:
        """The columns that it gives a role."""
        return [
            self.target,
            self.forecast,
            self.id,
            self.time,
            *self.slices,
            *self.ignore,
            *(self.inputs or ()),
        ]

    @staticmethod
    def within(path: Path, overrides: dict[str, Any]) -> "Recipe":
        """The recipe of a YAML file, which need not be a whole monitor's."""
        others = Config.model_fields.keys() - Recipe.model_fields.keys()
        given = {key: value for key, value in _read_yaml(path).items() if key not in others}
        recipe = parse(Recipe, given, str(path))
        located = {"side_tables": _located(recipe.side_tables, path.parent)}
        return parse(Recipe, given | located | overrides, str(path))


class Member(Settings):
    model: str
    weight: Annotated[float, Field(gt=0)] = 1


class Expectation(Settings):
    """A Great Expectations check on each value of a column."""

    type: str
    kwargs: dict[str, Any]


class Outcomes(Settings):
    horizon: int | None = Field(default=None, ge=0)
    """Days from scoring until a record's outcome is final."""
    time: str | None = None
    acted: str | None = None
    coverage: float = Field(default=0.9, gt=0, le=1)
    only_events: bool = False

    @model_validator(mode="after")
    def _knows_when_silence_counts(self) -> Self:
        if self.only_events and self.horizon is None:
            raise ValueError("`only_events` needs a `horizon`")
        return self


class Channel(Settings):
    env: Annotated[str, AfterValidator(_variable_name)]
    severity: Literal["warning", "critical"] = "warning"


class Schedule(Settings):
    daily: str = "0 6 * * *"
    monthly: str = "0 7 1 * *"
    timezone: Zone | None = None
    settle: float = Field(default=60, ge=0)
    """Seconds for which a file must not have changed."""
    overdue: Annotated[float, Field(gt=0)] | Literal[False] | None = None
    """Hours with no new rows before an alert. None follows the feed's own rhythm."""


class StoredReasons(ReasonSettings):
    records: int = Field(default=100, ge=0)
    """How many of each batch's highest forecasts a run explains."""


class Config(Recipe):
    name: Annotated[str, Field(pattern=r"^\w[\w .-]*$", max_length=100)]
    training: Location
    model: (
        Annotated[
            tuple[Annotated[Member, BeforeValidator(_as_member)], ...],
            BeforeValidator(as_list),
            Field(min_length=1),
        ]
        | None
    ) = None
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
    store: Annotated[str, AfterValidator(_on_disk)] = "ssa-data"
    _folder: Path = PrivateAttr()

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
    def load(cls, path: str | Path) -> Self:
        config = parse(cls, _read_yaml(path), str(path))
        config._folder = Path(path).absolute().parent.resolve()
        return config

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def schedule_zone(self) -> str:
        return self.schedule.timezone or self.timezone

    @property
    def workers(self) -> int:
        """How many the work is cut up for."""
        return 16 if isinstance(self.dask, str) else self.dask or 1

    @property
    def recipe(self) -> dict[str, Any]:
        given = {key: getattr(self, key) for key in Recipe.model_fields}
        return given | {"side_tables": _located(self.side_tables, self._folder)}

    def path(self, relative: str) -> Path:
        return self._folder / Path(relative).expanduser()


def _read_yaml(path: str | Path) -> dict[str, Any]:
    from charset_normalizer import from_path

    try:
        text = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best() or ""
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


def _located(side_tables: dict[str, Any], folder: Path) -> dict[str, Path]:
    return {name: folder / Path(str(path)).expanduser() for name, path in side_tables.items()}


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
    return (
        "this key is required" if fault["type"] == "missing" else fault["msg"].removeprefix("Value error, ")
    )
