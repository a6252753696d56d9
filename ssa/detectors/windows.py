"""Count each entity's events in trailing windows, by a sweep line.

An event at time t is in the window of each of its entity's events from t to t + span, ends included.
Sorted by entity and time, those are one run of rows. A count is then the runs begun, less those ended.
"""

import numpy as np

from ssa.arrays import Array, Ints


class Windows:
    """Events sorted once by entity and time, for counts over any span."""

    def __init__(self, entities: Ints, times: Array) -> None:
        """Entities are codes from 0. A row with a blank entity (-1) or time is in no window, and has none."""
        self._size = len(times)
        known = np.flatnonzero((entities >= 0) & ~np.isnat(times))
        stamps = times.astype("M8[us]", copy=False).view(np.int64)
        self._by_time = known[np.argsort(stamps[known], kind="stable")]
        self._times = stamps[self._by_time]
        # A time's rank stands for the time itself, so that entity and time fit one sortable integer.
        self._keys = np.sort(entities[self._by_time] << 32 | np.arange(len(known)))
        self._rows = self._by_time[self._keys & 0xFFFFFFFF]

    def count(self, counted: Array, span: np.timedelta64) -> Ints:
        """For each row, how many counted events its window holds."""
        _, begins, ends = self._runs(counted, span)
        return self._overlaps(begins, ends)

    def distinct(self, counted: Array, span: np.timedelta64, values: Ints) -> Ints:
        """For each row, how many values its window's counted events have. Values are codes; -1 is blank."""
        positions, begins, ends = self._runs(counted & (values >= 0), span)
        order = np.argsort(values[self._rows[positions]] << 32 | positions)
        codes, begins, ends = values[self._rows[positions[order]]], begins[order], ends[order]
        # A run ends early where the next event with its value begins, so each value counts once.
        ends[:-1] = np.where(codes[:-1] == codes[1:], np.minimum(ends[:-1], begins[1:]), ends[:-1])
        return self._overlaps(begins, ends)

    def _runs(self, counted: Array, span: np.timedelta64) -> tuple[Ints, Ints, Ints]:
        """The counted events' positions in the sorted rows, and where the run of each begins and ends."""
        positions = np.flatnonzero(counted[self._rows])
        entities, time_ranks = np.divmod(self._keys[positions], 1 << 32)
        # Searching in order of time keeps memory reads close together.
        ranks = np.flatnonzero(counted[self._by_time])
        times, bounds = self._times[ranks], np.empty((2, len(self._times)), np.int64)
        bounds[0, ranks] = np.searchsorted(self._times, times)
        bounds[1, ranks] = np.searchsorted(self._times, times + span // np.timedelta64(1, "us"), "right")
        begins, ends = np.searchsorted(self._keys, entities << 32 | bounds[:, time_ranks])
        return positions, begins, ends

    def _overlaps(self, begins: Ints, ends: Ints) -> Ints:
        size = len(self._rows) + 1
        changes = np.bincount(begins, minlength=size) - np.bincount(ends, minlength=size)
        counts = np.zeros(self._size, np.int64)
        counts[self._rows] = changes[:-1].cumsum()
        return counts
