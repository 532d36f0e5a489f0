"""Private counts, sums and means of a data frame, for each period and key."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from . import _native
from ._arguments import Every, Missing, in_range, key_names
from ._calendar import Calendar, Time
from ._columns import Columns
from ._table import table


def release(
    frame: pd.DataFrame,
    *,
    time: str | None = None,
    every: Every | None = None,
    start: Time | None = None,
    end: Time | None = None,
    count: bool = False,
    column: str | None = None,
    mean: bool = False,
    bounds: tuple[float, float] | None = None,
    user: str | None = None,
    max_rows: int | None = None,
    one_row_each: bool = False,
    by: str | None = None,
    keys: Iterable[str | int] | None = None,
    whole: bool = False,
    missing: Missing = "error",
    rho: float | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
) -> pd.DataFrame:
    """Returns noisy figures for each period and key, which protect all the rows of a person.

    Each call draws new noise and spends the budget again. Choose every argument without looking at
    the data. Exceptions depend on the data and are not private.

    Args:
        frame: The rows.
        time: The column of times. Without it, all rows are in one period.
        every: The length of a period. Periods are in UTC, and a week begins on Monday.
        start: The first day, or such as "2026-03" or "2026-03-01T09:30". Earlier rows are left out.
        end: The last one, all of which is included. A `datetime` stands for its whole period.
        count: Whether to publish the number of rows.
        column: The column whose sum is published.
        mean: Whether to publish that column's mean too.
        bounds: The least and the greatest value, to which the column is clipped.
        user: The column that says whose row it is.
        max_rows: The most rows of one user that count. Of more, a random choice counts.
        one_row_each: Your promise that nobody has two rows, in place of `user` and `max_rows`.
        by: The column of keys.
        keys: The keys to publish. Without them, those that enough people have are selected.
        whole: Whether to make counts whole numbers whose running total never falls.
        missing: With "skip", a row that lacks a time, value, user or key is left out.
        rho: The budget for a person, under zero-concentrated differential privacy.
        epsilon: With `delta`, the budget under approximate differential privacy.
        delta: See `epsilon`.

    Returns:
        The columns `period` and `key` if there are any, and for each statistic s the columns `s`,
        `s_std_error`, `running_s` and `running_s_std_error`. Its `attrs` hold the cost as `rho`,
        `delta` and `distance`, and as `threshold` about how many people a selected key needs.
    """
    columns = Columns(frame, missing)
    if mean and column is None:
        raise ValueError("a mean needs a column and its bounds")
    if keys is not None and by is None:
        raise ValueError("keys need the column that holds them, as by")
    if whole and not count:
        raise ValueError("whole applies to counts; give count=True")
    cap = _rows_of_a_person(user, max_rows, one_row_each)
    plan = _native.Plan((count, column is not None, mean), bounds, cap, (rho, epsilon, delta))

    zeros = np.zeros(len(frame), dtype=np.int64)
    calendar, periods = None, zeros
    if time is not None and every is not None and start is not None and end is not None:
        calendar = Calendar(every, start, end)
        periods = calendar.places(columns.seconds(time))
    elif any(it is not None for it in (time, every, start, end)):
        raise ValueError(
            "give time, every, start and end together; dates taken from the data would reveal it"
        )

    names, places = [""], zeros
    if by is not None:
        found = columns.names(by)
        names = sorted(set(found)) if keys is None else key_names(keys)
        places = pd.Index(names, dtype=object).get_indexer(pd.Index(found, dtype=object))
    people = None if user is None else pd.factorize(columns.names(user))[0]
    values = np.zeros(len(frame)) if column is None else columns.numbers(column)

    used = columns.complete & (places >= 0) & (periods >= 0)
    published, lines, cost, threshold = _native.release(
        plan,
        1 if calendar is None else len(calendar),
        None if by is not None and keys is None else len(names),
        (
            None if people is None else people[used].astype(np.uint32).tobytes(),
            places[used].astype(np.uint32).tobytes(),
            periods[used].astype(np.uint32).tobytes(),
            values[used].tobytes(),
        ),
        whole,
    )
    starts = None if calendar is None else calendar.starts()
    shown = None if by is None else [names[place] for place in published]
    result = table(lines, plan.statistics, starts, shown)
    result.attrs = {"rho": cost[0], "delta": cost[1], "distance": cost[2], "threshold": threshold}
    return result


def _rows_of_a_person(user: str | None, max_rows: int | None, one_row_each: bool) -> int:
    if one_row_each is True and user is None and max_rows is None:
        return 1
    if not one_row_each and user is not None and max_rows is not None:
        return in_range("max_rows", max_rows, 1, 100_000)
    raise ValueError(
        "say whose rows these are: give either user and max_rows, "
        "or one_row_each=True if nobody has more than one row"
    )
