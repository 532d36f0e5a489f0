"""The types and checks of arguments that several functions share."""

import operator
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Every = Literal["minute", "hour", "day", "week", "month"]
Mechanism = Literal["blt", "honaker", "tree"]
Missing = Literal["error", "skip"]


def in_range(name: str, number: int, least: int, most: int) -> int:
    """Returns a whole number, if it is in range."""
    if not least <= operator.index(number) <= most:
        raise ValueError(f"{name}={number} is out of range; choose from {least:,} to {most:,}")
    return number


def key_names(keys: Iterable[str | int]) -> list[str]:
    """Returns declared keys as text, in their order."""
    if isinstance(keys, str):
        raise TypeError(f"give keys as a list, such as [{keys!r}]")
    names = [str(key) for key in keys]
    if not names or len(set(names)) < len(names):
        raise ValueError("give at least one key, and each only once")
    return names


def finite_values(values: ArrayLike) -> NDArray[np.float64]:
    """Returns the values of a stream as a flat array."""
    given = np.atleast_1d(values)
    if given.ndim != 1 or given.dtype.kind not in "biuf" or np.ma.is_masked(given):
        raise ValueError("give the values as real numbers in one dimension, with none masked")
    array = given.astype(np.float64)
    if (bad := np.flatnonzero(~np.isfinite(array))).size:
        raise ValueError(f"the value at position {bad[0]} is not finite; remove or replace it")
    return array
