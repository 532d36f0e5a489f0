"""Measures the error of 365 daily counts and their running total, in Samovar and in OpenDP.

Both get the same rows, one for each person, and the same rho for adding or removing a person.
OpenDP releases each day's count with Gaussian noise. A person is in one day only, so each day gets
the whole budget. Its running total is the sum of the days so far.

It exits with 1 unless the interval for the last running total lies at or below a fifth.
"""

import argparse
import sys
from importlib.metadata import version

import numpy as np
import opendp.prelude as dp
import pandas as pd
from numpy.typing import NDArray

import samovar

DAYS = 365
FIRST_DAY = pd.Timestamp("2026-01-01")
TARGET = 0.2
RESAMPLES = 2000

Floats = NDArray[np.float64]


def samovar_counts(days: NDArray[np.int32], rho: float, trials: int) -> Floats:
    """Returns the noisy count of each day in each trial."""
    frame = pd.DataFrame({"at": FIRST_DAY + pd.to_timedelta(days, "D")})
    counts = []
    for _ in range(trials):
        result = samovar.release(
            frame,
            time="at",
            every="day",
            start=FIRST_DAY,
            end=FIRST_DAY + pd.Timedelta(days=DAYS - 1),
            count=True,
            one_row_each=True,
            rho=rho,
        )
        assert result.attrs["rho"] == rho
        assert np.allclose(result["count"].cumsum(), result["running_count"])
        counts.append(result["count"].to_numpy())
    return np.array(counts)


def opendp_counts(days: NDArray[np.int32], rho: float, trials: int) -> Floats:
    """Returns the same from OpenDP, with the least noise that its own accounting allows."""
    dp.enable_features("contrib")
    count = dp.t.make_count_by_categories(
        dp.vector_domain(dp.atom_domain(T="i32")),
        dp.symmetric_distance(),
        categories=list(range(DAYS)),
        null_category=False,
        MO=dp.L2Distance["i32"],
    )
    scale = dp.binary_search_param(lambda it: count >> dp.m.then_gaussian(it), d_in=1, d_out=rho)
    measurement = count >> dp.m.then_gaussian(scale)
    print(f"OpenDP {version('opendp')}: scale {scale:.4f}, rho {measurement.map(1):.6f}")
    rows = days.tolist()
    return np.array([measurement(rows) for _ in range(trials)], dtype=np.float64)


def root_mean_square(squares: Floats) -> tuple[float, Floats]:
    """Returns it for one mean square from each trial, and for each bootstrap sample of the trials."""
    random = np.random.default_rng()
    resampled = [random.choice(squares, len(squares)).mean() for _ in range(RESAMPLES)]
    return float(np.sqrt(squares.mean())), np.sqrt(resampled)


def with_interval(value: float, resampled: Floats) -> str:
    low, high = np.percentile(resampled, [2.5, 97.5])
    return f"{value:.3f} ({low:.3f} to {high:.3f})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=16_000)
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--rho", type=float, default=0.5)
    options = parser.parse_args()

    days = np.random.default_rng().integers(DAYS, size=options.people, dtype=np.int32)
    truth = np.bincount(days, minlength=DAYS)
    errors = [
        it(days, options.rho, options.trials) - truth for it in (samovar_counts, opendp_counts)
    ]
    squares = {
        "The last running total": [it.sum(axis=1) ** 2 for it in errors],
        "All running totals": [(it.cumsum(axis=1) ** 2).mean(axis=1) for it in errors],
        "A single day": [(it**2).mean(axis=1) for it in errors],
    }

    print(f"Root mean square error in {options.trials} trials, with 95% bootstrap intervals\n")
    print("| Error of | Samovar | OpenDP | Ratio |\n| --- | --- | --- | --- |")
    highest = []
    for name, both in squares.items():
        ours, theirs = map(root_mean_square, both)
        ratio = (ours[0] / theirs[0], ours[1] / theirs[1])
        print(f"| {name} | {' | '.join(with_interval(*it) for it in (ours, theirs, ratio))} |")
        highest.append(np.percentile(ratio[1], 97.5))
    return 0 if highest[0] <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
