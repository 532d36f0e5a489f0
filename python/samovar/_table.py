"""Builds the data frame of a series' figures."""

import numpy as np
import pandas as pd

_STATISTICS = ["count", "sum", "mean"]


def table(
    lines: bytes, statistics: list[str], starts: list[int] | None, keys: list[str] | None
) -> pd.DataFrame:
    """Returns a row for each period and key, from the lines of one key after another."""
    periods, width = (1 if it is None else len(it) for it in (starts, keys))
    figures = np.frombuffer(lines).reshape(width, periods, 2, len(_STATISTICS), 2).swapaxes(0, 1)
    frame = pd.DataFrame(index=pd.RangeIndex(periods * width))
    if starts is not None:
        frame["period"] = np.array(starts, dtype="datetime64[s]").repeat(width)
    if keys is not None:
        frame["key"] = pd.Series(keys * periods, dtype=str)
    for statistic in statistics:
        for span, prefix in enumerate(["", "running_"]):
            for part, suffix in enumerate(["", "_std_error"]):
                column = figures[:, :, span, _STATISTICS.index(statistic), part]
                frame[prefix + statistic + suffix] = column.flatten()
    return frame
