from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pytest

import samovar

# This budget leaves so little noise that the figures can be compared with the truth.
EXACT: dict[str, Any] = {"rho": 1e10}
DAYS: dict[str, Any] = {"time": "at", "every": "day", "start": "2026-03-01", "end": "2026-03-03"}
ALL: dict[str, Any] = {
    **DAYS,
    **EXACT,
    "count": True,
    "column": "minutes",
    "mean": True,
    "bounds": (0, 100),
    "by": "city",
    "keys": ["Oslo", "Lima"],
    "user": "who",
    "max_rows": 2,
}


def visits() -> pd.DataFrame:
    rows = [
        ("2026-02-28T23:59", "ann", "Oslo", 1.0),
        ("2026-03-01T00:00", "ann", "Oslo", 10.0),
        ("2026-03-01T23:59", "bob", "Oslo", 500.0),
        ("2026-03-02T12:00", "cat", "Pune", 1.0),
        ("2026-03-03T23:59", "ann", "Lima", 30.0),
        ("2026-03-04T00:00", "dan", "Lima", 1.0),
    ]
    frame = pd.DataFrame(rows, columns=["at", "who", "city", "minutes"])
    return frame.assign(at=pd.to_datetime(frame["at"]))


def assert_close(column: "pd.Series[Any]", expected: list[float]) -> None:
    np.testing.assert_allclose(column, expected, atol=0.1)


def test_each_period_and_declared_key_has_its_figures() -> None:
    result = samovar.release(visits(), **ALL)
    assert list(result.columns) == ["period", "key"] + [
        name
        for s in ("count", "sum", "mean")
        for name in (s, f"{s}_std_error", f"running_{s}", f"running_{s}_std_error")
    ]
    assert list(result["period"]) == list(pd.date_range("2026-03-01", periods=3).repeat(2))
    assert list(result["key"]) == ["Oslo", "Lima"] * 3
    assert_close(result["count"], [2, 0, 0, 0, 0, 1])
    assert_close(result["sum"], [110, 0, 0, 0, 0, 30])
    assert_close(result["running_sum"], [110, 0, 110, 0, 110, 30])
    assert_close(result["running_mean"].iloc[4:], [55, 30])


def test_the_shape_does_not_depend_on_the_data() -> None:
    public = ["period", "key", "count_std_error", "running_sum_std_error"]
    full, empty = (samovar.release(it, **ALL) for it in (visits(), visits().iloc[:0]))
    pd.testing.assert_frame_equal(full[public], empty[public])
    assert full.attrs == empty.attrs


def test_times_with_a_zone_and_before_1970_fall_in_their_utc_period() -> None:
    frame = pd.DataFrame({"at": pd.to_datetime(["1970-01-01T01:59:59.5+02:00"])})
    months: dict[str, Any] = {"every": "month", "start": "1969-12-15", "end": "1970-01-15"}
    result = samovar.release(frame, time="at", count=True, one_row_each=True, **months, **EXACT)
    assert list(result["period"]) == [pd.Timestamp("1969-12-01"), pd.Timestamp("1970-01-01")]
    assert_close(result["count"], [1, 0])


@pytest.mark.parametrize(
    ("every", "start", "end", "periods", "rows"),
    [
        ("hour", "2026-03-01", date(2026, 3, 1), 24, 2),
        ("day", "2026-02", "2026-02", 28, 1),
        ("month", "2026-03-02", "2026-03-03 23:58", 1, 1),
        ("day", pd.Timestamp("2026-03-02T13:00"), pd.Timestamp("2026-03-03"), 2, 2),
    ],
)
def test_start_and_end_include_all_that_they_name(
    every: Any, start: Any, end: Any, periods: int, rows: int
) -> None:
    options: dict[str, Any] = DAYS | EXACT | {"every": every, "start": start, "end": end}
    result = samovar.release(visits(), count=True, one_row_each=True, **options)
    assert (len(result), round(result["running_count"].iloc[-1])) == (periods, rows)


def test_a_person_has_at_most_max_rows_however_their_name_is_typed() -> None:
    frame = pd.DataFrame({"who": [7, "7"] * 50 + [8]})
    result = samovar.release(frame, count=True, user="who", max_rows=3, **EXACT)
    assert_close(result["count"], [4])


def test_selected_keys_are_sorted_and_leave_out_one_that_a_single_person_has() -> None:
    frame = pd.DataFrame({"city": ["Pune"] * 200 + ["Home"] + ["Lima"] * 200})
    result = samovar.release(frame, count=True, by="city", one_row_each=True, rho=0.5)
    assert list(result["key"]) == ["Lima", "Pune"]
    assert result.attrs["delta"] > 0 and 1 < result.attrs["threshold"] < 200
    assert samovar.release(
        frame.iloc[200:201], count=True, by="city", one_row_each=True, rho=1
    ).empty


def test_the_noise_is_fresh_and_as_large_as_it_is_said_to_be() -> None:
    options: dict[str, Any] = DAYS | {
        "count": True,
        "by": "city",
        "keys": range(2000),
        "one_row_each": True,
    }
    first, second = (samovar.release(visits(), rho=0.5, **options).tail(2000) for _ in "ab")
    for name in ("count", "running_count"):
        assert 0.88 < (first[name] / first[f"{name}_std_error"]).std() < 1.12
        assert abs(first[name].corr(second[name])) < 0.16


def test_whole_counts_never_fall() -> None:
    options: dict[str, Any] = DAYS | {"every": "hour", "count": True, "one_row_each": True}
    result = samovar.release(visits(), whole=True, rho=0.1, **options)
    assert (result["count"] >= 0).all() and (result["count"] % 1 == 0).all()
    assert (result["count"].cumsum() == result["running_count"]).all()


@pytest.mark.parametrize(
    ("column", "gap"),
    [
        ("at", pd.NaT),
        ("who", None),
        ("who", ""),
        ("city", None),
        ("minutes", np.nan),
        ("minutes", np.inf),
    ],
)
def test_a_gap_is_an_error_unless_it_is_skipped(column: str, gap: Any) -> None:
    frame = visits()
    frame.loc[2, column] = gap
    with pytest.raises(ValueError, match=f"'{column}' has no usable value at position 2"):
        samovar.release(frame, **ALL)
    assert_close(samovar.release(frame, missing="skip", **ALL)["sum"], [10, 0, 0, 0, 0, 30])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"user": None, "max_rows": None}, "whose rows"),
        ({"max_rows": None}, "whose rows"),
        ({"one_row_each": True}, "whose rows"),
        ({"max_rows": -1}, "out of range"),
        ({"end": None}, "together"),
        ({"end": "2025-01-01"}, "before start"),
        ({"end": "03/04/2026"}, "not a time"),
        ({"end": "2026-02-30"}, "not a time"),
        ({"end": pd.NaT}, "not a time"),
        ({"every": "year"}, "no period"),
        ({"every": "minute", "end": "2100-01-01"}, "periods are out of range"),
        ({"every": "minute", "keys": range(10_000)}, "fewer periods or keys"),
        ({"rho": None}, "give a budget"),
        ({"epsilon": 1, "delta": 1e-9}, "give a budget"),
        ({"rho": np.nan}, "rho of NaN"),
        ({"bounds": None}, "give bounds"),
        ({"bounds": (1, 1)}, "hold no range"),
        ({"keys": ["a", "a"]}, "only once"),
        ({"by": None}, "keys need"),
        ({"by": "town"}, "exactly one column"),
        ({"user": "minutes"}, "holds floats"),
        ({"time": "city"}, "to_datetime"),
        ({"column": "city"}, "to_numeric"),
        ({"missing": "zero"}, "unknown"),
    ],
)
def test_a_mistake_is_explained(change: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        samovar.release(visits(), **ALL | change)
