"""Private running totals of an array."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import Mechanism, finite_values


class Totals(NamedTuple):
    """The noisy sum after each value, and the standard deviation of its noise."""

    noisy_sum: NDArray[np.float64]
    std_error: NDArray[np.float64]


def running_totals(
    values: ArrayLike,
    *,
    bounds: tuple[float, float],
    mechanism: Mechanism = "blt",
    rho: float | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
) -> Totals:
    """Returns the noisy total after each value, which is clipped to `bounds`.

    The budget is `rho`, or `epsilon` and `delta`. It protects one value, and the number of values
    is public. To protect whole people, use `release`. Each call spends the budget again.
    """
    array = finite_values(values)
    parameters = (mechanism, max(len(array), 1), bounds, (rho, epsilon, delta))
    answers = np.frombuffer(_native.running_totals(parameters, array.tobytes())).reshape(-1, 3)
    return Totals(answers[:, 1].copy(), answers[:, 2].copy())
