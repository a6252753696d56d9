"""Where batches and outcomes come from: a source lists its partitions, and reads one."""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import pandas as pd
import pyarrow as pa

from ssa.sources.files import Table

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


@dataclass(frozen=True, eq=False)
class Delivery:
    """A partition's rows, ready to be read."""

    partition: Partition
    digest: str
    """The SHA-256 of its contents, by which a repeat is recognised."""
    table: Table

    @property
    def name(self) -> str:
        return self.partition.name


class Source(Protocol):
    """Where batches or outcomes come from."""

    def partitions(self) -> list[Partition]:
        """List all that it holds now. The ledger decides which of them are new."""

    def read(self, partition: Partition, workspace: Path) -> Delivery:
        """Open one. `workspace` takes any download, and lasts until the rows have been read."""


@dataclass(frozen=True, eq=False)
class MemorySource:
    """One table. Unless it is given a name, it is named after its contents."""

    table: pd.DataFrame | pa.Table
    name: str | None = None

    def partitions(self) -> list[Partition]:
        """The one table, stamped with a digest of its contents."""
        frame = self.table if isinstance(self.table, pd.DataFrame) else self.table.to_pandas()
        digest = hashlib.sha256(repr(list(frame.columns)).encode())
        for _, column in frame.items():
            if column.dtype.kind == "O" and column.dtype != "str":  # pandas cannot hash lists or mappings
                column = column.map(str, na_action="ignore")
            digest.update(pd.util.hash_pandas_object(column, index=False, categorize=False).to_numpy().data)
        # Base 32 has no 0, 1 or 9, so that this name cannot be taken for a date.
        name = self.name or base64.b32encode(digest.digest()).decode()[:12].lower()
        return [Partition(MEMORY + name, 8 * frame.size, digest.hexdigest())]

    def read(self, partition: Partition, workspace: Path) -> Delivery:
        """The table itself."""
        return Delivery(partition, partition.stamp, self.table)
