"""Where batches and outcomes come from: a source lists its partitions, and reads one."""

import base64
import hashlib
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from ssa.arrays import Array
from ssa.errors import DataError
from ssa.sources.files import Table, columns_of

MEMORY = "memory:"
"""Starts the ledger's name for a table that was given in Python."""


@dataclass(frozen=True)
class Partition:
    """What is known of a file or a table without reading it."""

    name: str
    """Its name in the ledger."""
    size: int
    """In bytes. An estimate will do: it only shares out the work."""
    stamp: str
    """Changes whenever its contents may have."""
    modified: float | None = None
    """When a file on disk was last written. None for what appears whole or not at all."""
    archived: bool = False
    """Whether it is in cold storage."""


@dataclass(frozen=True, eq=False)
class Delivery:
    """A partition's rows, ready to be read."""

    partition: Partition
    digest: str
    """The SHA-256 of its contents, by which a repeat is recognised."""
    table: Table
    error: DataError | None = None
    """Why it could not be opened. It then has no rows."""

    @property
    def name(self) -> str:
        return self.partition.name


class Source(Protocol):
    """Where batches or outcomes come from."""

    def partitions(self) -> list[Partition]:
        """List all that it holds now. The ledger decides which of them are new."""

    def read(self, partition: Partition, workspace: Path) -> Delivery:
        """Open one. `workspace` takes any download, and lasts until the rows have been read.

        A fault of that partition alone is a DataError. An OSError ends the run.
        """


@dataclass(frozen=True, eq=False)
class MemorySource:
    """One table. Unless it is given a name, it is named after its contents."""

    table: pd.DataFrame | pa.Table
    name: str | None = None

    def partitions(self) -> list[Partition]:
        """The one table, stamped with a digest that does not depend on the order of its rows."""
        stamp = hashlib.sha256(np.sort(self._row_hashes).data).hexdigest()
        name = MEMORY + self.name if self.name else name_by_contents(stamp)
        return [Partition(name, 8 * len(self.table) * self.table.shape[1], stamp)]

    def read(self, partition: Partition, workspace: Path) -> Delivery:
        """The table itself."""
        return Delivery(partition, self.digest, self.table)

    @property
    def digest(self) -> str:
        """Unlike the stamp, it depends on the order of the rows, since records are kept by position."""
        return hashlib.sha256(self._row_hashes.data).hexdigest()

    @cached_property
    def _row_hashes(self) -> Array:
        """Columns are converted one by one, so that pandas' metadata cannot hide any in an index."""
        hashes: Array = np.zeros(len(self.table) + 1, np.uint64)  # the last is the header's
        for name, array in columns_of(self.table):
            column = array.to_pandas(integer_object_nulls=True)
            if column.dtype.kind == "O" and column.dtype != "str":  # pandas cannot hash lists or mappings
                column = column.map(str, na_action="ignore")
            hashed = pd.util.hash_pandas_object(column, index=False, categorize=False).to_numpy()
            hashes = pd.util.hash_array(hashes) + np.append(hashed, np.uint64(zlib.crc32(name.encode())))
        return hashes


def name_by_contents(stamp: str) -> str:
    """The ledger's name for an unnamed table. Base 32 has no 0, 1 or 9, so it cannot be taken for a date."""
    return MEMORY + base64.b32encode(hashlib.sha256(stamp.encode()).digest()).decode()[:12].lower()
