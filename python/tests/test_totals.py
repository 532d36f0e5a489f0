from typing import Any

import numpy as np
import pytest

import samovar


@pytest.mark.parametrize("mechanism", ["blt", "honaker", "tree"])
def test_totals_follow_the_clipped_values_with_fresh_noise(mechanism: Any) -> None:
    values = np.arange(-100, 500)[::2]
    first, second = (
        samovar.running_totals(values, bounds=(0, 300), mechanism=mechanism, rho=50) for _ in "ab"
    )
    assert (abs(first.noisy_sum - values.clip(0, 300).cumsum()) < 8 * first.std_error).all()
    assert (first.noisy_sum != second.noisy_sum).any()
    assert (first.std_error == second.std_error).all()


def test_no_values_have_no_totals() -> None:
    assert samovar.running_totals([], bounds=(0, 1), rho=1).noisy_sum.shape == (0,)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, np.nan], "position 1"),
        ([[1, 2]], "one dimension"),
        (["1"], "real numbers"),
        (np.ma.array([1, 2], mask=[False, True]), "masked"),
    ],
)
def test_unusable_values_are_refused(values: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        samovar.running_totals(values, bounds=(0, 1), rho=1)
