"""Publishes made-up visits privately: first from a data frame, and then through a server.

The server runs on the simulator, which protects nothing. It needs the `samovar` program, on the
PATH or named by the variable SAMOVAR.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import samovar

CITIES = ["Lima", "Oslo", "Pune"]


def made_up_visits(rows: int) -> pd.DataFrame:
    random = np.random.default_rng()
    return pd.DataFrame(
        {
            "at": pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(90, size=rows), "D"),
            "visitor": random.integers(rows, size=rows),
            "city": random.choice(CITIES, size=rows),
            "minutes": random.gamma(3, 10, size=rows),
        }
    )


def from_a_frame(visits: pd.DataFrame) -> pd.DataFrame:
    return samovar.release(
        visits,
        time="at",
        every="month",
        start="2026-01-01",
        end="2026-03-31",
        count=True,
        column="minutes",
        mean=True,
        bounds=(0, 120),
        by="city",
        user="visitor",
        max_rows=3,
        epsilon=1,
        delta=1e-9,
    )


def through_a_server(visits: pd.DataFrame, address: str, folder: Path) -> pd.DataFrame:
    owner, token = folder / "owner.key", folder / "contributor.key"
    with samovar.connect(address, token=token, allow_simulated=True) as client:
        client.create_series(
            "visits", owner=owner, every="day", count=True, keys=CITIES, max_rows=3, rho=0.5
        )
        sent = client.contribute("visits", visits, user="visitor", by="city", sent=folder / "sent")
        print(sent["outcome"].value_counts().to_string())
        # A period is published when it ends, or when its series is closed.
        client.close_series("visits", owner=owner)
        return client.history("visits", whole=True)


def main() -> None:
    visits = made_up_visits(10_000)
    monthly = from_a_frame(visits)
    print(monthly[["period", "key", "count", "count_std_error", "mean", "running_count"]])

    program = os.environ.get("SAMOVAR", "samovar")
    command = [program, "aggregate", "serve", "--port=0", "--token=contributor.key"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            assert server.stdout is not None
            port = server.stdout.readline().split()[-1]
            print(through_a_server(visits, f"127.0.0.1:{port}", Path(folder)).to_string())
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
