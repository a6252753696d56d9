"""A saved baseline: a folder of JSON and Parquet files, written once."""

import json
import shutil
import uuid
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ConfigDict, TypeAdapter, with_config

from ssa import permissions
from ssa.baseline.relabelling import Relabelling
from ssa.baseline.snapshot import Metadata, Snapshot
from ssa.detectors.detector_set import DetectorSet
from ssa.detectors.plan import Plan
from ssa.errors import StoreError
from ssa.profiling.bins import Bin, Variable
from ssa.profiling.distribution import Distribution, Slice
from ssa.profiling.grid import Grid, Histogram
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.rows import Rows

FORMAT = 3
"""Format 2 added columns' units and spellings, and the user's own bins, whose edges are knots that need not
be training's values. From format 3, a bin's name, span and limits quote no value that few rows hold."""
_TABLES = ["importance", "segments", "interactions", "clusters", "findings"]


@with_config(ConfigDict(ser_json_inf_nan="constants"))
@dataclass(frozen=True)
class _Manifest:
    """baseline.json. Its keys, like the files' names, belong to the released format."""

    format: int
    facts: Metadata
    inputs: dict[str, tuple[Bin, ...]]
    forecasts: dict[str, tuple[Bin, ...]]
    watched: list[str]
    classes: tuple[str, ...]
    held_out: bool
    fitted: int
    slices: list[Slice]
    plan: Plan | None = None
    side_tables: tuple[str, ...] = ()
    custom_bins: tuple[str, ...] = ()


@cache
def _manifest() -> TypeAdapter[_Manifest]:
    return TypeAdapter(_Manifest)


def save(snapshot: Snapshot, path: Path) -> None:
    """Write a new folder, for its owner alone. It appears whole or not at all, and never replaces another."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise StoreError(f"{path} already exists, and a baseline is never overwritten. Choose another path.")
    draft = path.absolute().with_name(f".draft-{uuid.uuid4().hex}")
    draft.mkdir(permissions.FOLDER, parents=True)
    try:
        _write(snapshot, draft)
        permissions.restrict(draft)
        draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def load(path: Path) -> Snapshot:
    """Read a folder, verifying its checksums."""
    snapshot, version = as_saved(path)
    return Relabelling(snapshot).snapshot() if version < 3 else snapshot


def as_saved(path: Path) -> tuple[Snapshot, int]:
    """A baseline under the labels that it was saved with, and its format."""
    if not (path / "baseline.json").exists():
        raise StoreError(f"There is no saved baseline at {path}.")
    try:
        return _read(path)
    except (ValueError, KeyError, FileNotFoundError) as error:
        advice = "Restore it, or take a new one."
        raise StoreError(f"The baseline at {path} is damaged: {error}. {advice}") from None


def metadata(path: Path) -> Metadata:
    """Read the metadata alone, which is far quicker than `load`."""
    return _read_manifest(path).facts


def _write(snapshot: Snapshot, path: Path) -> None:
    distribution, labelled, detector_set = snapshot.distribution, snapshot.labelled, snapshot.detector_set
    side_tables = detector_set.side_tables if detector_set else {}
    manifest = _Manifest(
        FORMAT,
        snapshot.metadata,
        {variable.name: variable.bins for variable in distribution.inputs},
        {variable.name: variable.bins for variable in distribution.forecasts},
        sorted(distribution.watched),
        distribution.classes,
        distribution.held_out,
        labelled.fitting_rows,
        list(distribution.slices),
        detector_set.plan if detector_set else None,
        tuple(side_tables),
        tuple(variable.name for variable in distribution.variables if variable.custom),
    )
    (path / "baseline.json").write_bytes(_manifest().dump_json(manifest, indent=1))
    (path / "suite.json").write_text(json.dumps(snapshot.suite, indent=1))
    tables = {f"side-{i}": table for i, table in enumerate(side_tables.values())}
    tables |= {name: pa.Table.from_pandas(getattr(snapshot, name), preserve_index=False) for name in _TABLES}
    tables |= {"training": labelled.training.to_arrow(), "trial": labelled.validation.to_arrow()}
    for name, table in (tables | {"grids": _grids(distribution)}).items():
        pq.write_table(table, path / f"{name}.parquet", write_page_checksum=True)


def _grids(distribution: Distribution) -> pa.Table:
    """A row for each variable."""
    grids, slices = [variable.grid for variable in distribution.variables], distribution.slices.values()
    by_slice = [[histograms[i].dense(grid.size) for histograms in slices] for i, grid in enumerate(grids)]
    columns = {
        "variable": [variable.name for variable in distribution.variables],
        "knots": pa.array([grid.knots if grid.numeric else None for grid in grids], pa.list_(pa.float64())),
        "levels": pa.array([None if grid.numeric else grid.knots for grid in grids], pa.list_(pa.string())),
        "counts": [grid.counts for grid in grids],
        "slice_counts": pa.array(by_slice, pa.list_(pa.list_(pa.int64()))),
        "bin_of_cell": [variable.bin_of_cell for variable in distribution.variables],
    }
    return pa.table(columns)


def _read_manifest(path: Path) -> _Manifest:
    given = json.loads((path / "baseline.json").read_bytes())
    if given["format"] > FORMAT:
        raise StoreError(f"The baseline at {path} was saved by a newer version. Upgrade ssa-monitor.")
    return _manifest().validate_python(given)


def _read(path: Path) -> tuple[Snapshot, int]:
    def table(name: str) -> pa.Table:
        return pq.ParquetFile(path / f"{name}.parquet", page_checksum_verification=True).read()

    manifest = _read_manifest(path)
    distribution = _distribution(manifest, table("grids"))
    training, validation = (Rows.from_arrow(table(name)) for name in ["training", "trial"])
    labelled = LabelledRows.of(training, manifest.fitted, validation)
    side_tables = {name: table(f"side-{i}") for i, name in enumerate(manifest.side_tables)}
    detector_set = DetectorSet(manifest.plan, side_tables) if manifest.plan else None
    suite = json.loads((path / "suite.json").read_bytes())
    frames = {name: table(name).to_pandas() for name in _TABLES}
    parts = manifest.facts, distribution, labelled
    return Snapshot(*parts, suite=suite, detector_set=detector_set, **frames), manifest.format


def _distribution(manifest: _Manifest, grids: pa.Table) -> Distribution:
    rows = {name: i for i, name in enumerate(grids["variable"].to_pylist())}

    def variable(name: str, bins: tuple[Bin, ...]) -> Variable:
        knots, levels, counts, _, bin_of_cell = (column[rows[name]].values for column in grids.columns[1:])
        points = (levels if knots is None else knots).to_numpy(zero_copy_only=False)
        grid = Grid(points, counts.to_numpy())
        return Variable(name, grid, bins, bin_of_cell.to_numpy(), name in manifest.custom_bins)

    counts = [[Histogram.of(c.values.to_numpy(), {}) for c in row.values] for row in grids["slice_counts"]]
    return Distribution(
        inputs=tuple(variable(*item) for item in manifest.inputs.items()),
        forecasts=tuple(variable(*item) for item in manifest.forecasts.items()),
        watched=frozenset(manifest.watched),
        task=manifest.facts.output.task,
        classes=manifest.classes,
        held_out=manifest.held_out,
        logged=manifest.facts.logged is not None,
        slices=dict(zip(manifest.slices, zip(*counts, strict=True), strict=True)),
    )
