"""Count each entity's events in windows that look back.

An event at time t is in the window of each of its entity's events from t to t + span, ends included.
Sorted by entity and time, those are one run of rows. A count is then the runs begun, less those ended.
"""

import numpy as np

from ssa.arrays import Array, Ints


class Windows:
    def __init__(self, entities: Ints, times: Array) -> None:
        """Entities are codes from 0. A row with a blank entity (-1) or time is in no window, and has none."""
        self._size = len(times)
        known = np.flatnonzero((entities >= 0) & ~np.isnat(times))
        stamps = times.astype("M8[us]", copy=False).view(np.int64)
        self._by_time = known[np.argsort(stamps[known], kind="stable")]
        self._times = stamps[self._by_time]
        # A place in time stands for the time itself, so that entity and time fit one sortable integer.
        self._keys = np.sort(entities[self._by_time] << 32 | np.arange(len(known)))
        self._rows = self._by_time[self._keys & 0xFFFFFFFF]

    def count(self, counted: Array, span: np.timedelta64) -> Ints:
        """For each row, how many counted events its window holds."""
        _, begins, ends = self._runs(counted, span)
        return self._open(begins, ends)

    def distinct(self, counted: Array, span: np.timedelta64, values: Ints) -> Ints:
        """For each row, how many values its window's counted events have. Values are codes; -1 is blank."""
        places, begins, ends = self._runs(counted & (values >= 0), span)
        order = np.argsort(values[self._rows[places]] << 32 | places)
        own, begins, ends = values[self._rows[places[order]]], begins[order], ends[order]
        # An event speaks for its value only until the next one with that value does.
        ends[:-1] = np.where(own[:-1] == own[1:], np.minimum(ends[:-1], begins[1:]), ends[:-1])
        return self._open(begins, ends)

    def _runs(self, counted: Array, span: np.timedelta64) -> tuple[Ints, Ints, Ints]:
        """The counted events' places in the sorted rows, and where the run of each begins and ends."""
        places = np.flatnonzero(counted[self._rows])
        entities, moments = np.divmod(self._keys[places], 1 << 32)
        # Searching in order of time keeps memory reads close together.
        own = np.flatnonzero(counted[self._by_time])
        times, bounds = self._times[own], np.empty((2, len(self._times)), np.int64)
        bounds[0, own] = np.searchsorted(self._times, times)
        bounds[1, own] = np.searchsorted(self._times, times + span // np.timedelta64(1, "us"), "right")
        begins, ends = np.searchsorted(self._keys, entities << 32 | bounds[:, moments])
        return places, begins, ends

    def _open(self, begins: Ints, ends: Ints) -> Ints:
        size = len(self._rows) + 1
        changes = np.bincount(begins, minlength=size) - np.bincount(ends, minlength=size)
        found = np.zeros(self._size, np.int64)
        found[self._rows] = changes[:-1].cumsum()
        return found
