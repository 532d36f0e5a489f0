"""Reads the columns of a data frame, and finds the rows that lack something."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._arguments import Missing


class Columns:
    """The columns of one frame. `complete` marks the rows that had a value in all that were read."""

    def __init__(self, frame: pd.DataFrame, missing: Missing) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"give a pandas DataFrame, not a {type(frame).__name__}")
        if missing not in ("error", "skip"):
            raise ValueError(f"missing={missing!r} is unknown; choose 'error' or 'skip'")
        self._frame = frame
        self._missing = missing
        self.complete = np.ones(len(frame), dtype=np.bool_)

    def names(self, name: str) -> NDArray[np.object_]:
        """Reads users or keys as text, so that 7 and "7" are the same. An empty one is missing."""
        column = self._column(name)
        absent = column.isna().to_numpy()
        # One NaN turns a column of integers into floats, which would rename everyone else.
        if any(isinstance(it, float | np.floating) for it in column[~absent].astype(object)):
            raise ValueError(
                f"the column {name!r} holds floats, which make unreliable names; "
                "convert it with astype('Int64') or astype('string')"
            )
        names = np.array([str(it) for it in column.astype(object)], dtype=np.object_)
        self._note(name, absent | (names == ""))
        return names

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Reads values. NaN and the infinities are missing."""
        column = self._column(name)
        if column.dtype.kind not in "biuf" and not column.empty:
            raise ValueError(
                f"the column {name!r} holds {column.dtype}; convert it with pandas.to_numeric"
            )
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        self._note(name, ~np.isfinite(values))
        return values

    def seconds(self, name: str) -> NDArray[np.int64]:
        """Reads times as seconds since 1970. A time without a zone is taken to be in UTC."""
        column = self._column(name)
        # Pandas would guess a text's format from the first row, and so let it move the others.
        if column.dtype.kind != "M" and not column.empty:
            raise ValueError(
                f"the column {name!r} holds {column.dtype}; "
                "convert it with pandas.to_datetime, giving its format or unit"
            )
        times = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()
        self._note(name, np.isnat(times))
        return times.astype("datetime64[s]").astype(np.int64)

    def _column(self, name: str) -> pd.Series[Any]:
        if list(self._frame.columns).count(name) != 1:
            raise ValueError(
                f"there must be exactly one column {name!r}; there are {list(self._frame.columns)}"
            )
        return self._frame[name]

    def _note(self, name: str, absent: NDArray[np.bool_]) -> None:
        if self._missing == "error" and absent.any():
            raise ValueError(
                f"the column {name!r} has no usable value at position {absent.argmax()}; "
                "fill it in, or give missing='skip' to leave such rows out"
            )
        self.complete &= ~absent
