"""The periods of a release, which the caller chooses and the data never does."""

import re
from datetime import date, datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._arguments import Every

Time = str | date

_TEXT = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?)?)?)?")


class Calendar:
    """The periods from the beginning of `start` to the end of `end`."""

    def __init__(self, every: Every, start: Time, end: Time) -> None:
        self._every = every
        self._from, self._until = self._span("start", start)[0], self._span("end", end)[1]
        if self._until <= self._from:
            raise ValueError("end is before start; swap them")
        self._first, self._last = self._numbers(np.array([self._from, self._until - 1])).tolist()

    def __len__(self) -> int:
        return int(self._last - self._first + 1)

    def starts(self) -> list[int]:
        """Returns when each period begins, in seconds since 1970."""
        return _native.period_starts(self._every, self._first, self._last)

    def places(self, seconds: NDArray[np.int64]) -> NDArray[np.int64]:
        """Returns the period of each time, counted from 0, or -1 for one that is out of range."""
        inside = (self._from <= seconds) & (seconds < self._until)
        return np.where(inside, self._numbers(seconds) - self._first, -1)

    def _numbers(self, seconds: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.frombuffer(_native.period_numbers(self._every, seconds.tobytes()), dtype=np.int64)

    def _span(self, name: str, time: Time) -> list[int]:
        """Returns the first second that `time` stands for, and the first one after it."""
        # Pandas holds a date as its midnight, and as the end that should not cut the day off.
        if isinstance(time, datetime) and not pd.isna(time):
            moment = pd.to_datetime(time, utc=True).to_datetime64().astype("datetime64[s]")
            period = int(self._numbers(np.array([moment]).astype(np.int64))[0])
            return _native.period_starts(self._every, period, period + 1)
        mistake = f"{name}={time!r} is not a time; give '2026-03-01', '2026-03-01T09:30' or a date"
        if not isinstance(time, Time) or not _TEXT.fullmatch(str(time)):
            raise ValueError(mistake)
        try:
            unit = np.array([str(time)] * 2, dtype="datetime64")
        except ValueError as cause:
            raise ValueError(mistake) from cause
        step = np.arange(2).astype(f"timedelta64[{np.datetime_data(unit.dtype)[0]}]")
        return [int(it) for it in (unit + step).astype("datetime64[s]").astype(np.int64)]
