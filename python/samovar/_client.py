"""The client of `samovar aggregate serve`."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._arguments import Every, Mechanism, Missing, finite_values, in_range, key_names
from ._columns import Columns
from ._errors import Error, UnknownOutcomeError, UnprotectedWarning
from ._native import Connection, Evidence, Plan, Series, Stream
from ._sent import Sent, open_sent
from ._table import table

File = str | os.PathLike[str]

_ROWS_IN_A_REQUEST = 1024


def connect(
    address: str,
    *,
    policy: File | None = None,
    token: File | None = None,
    allow_simulated: bool = False,
    timeout: float = 60,
) -> "Client":
    """Verifies the server at `HOST:PORT` and connects to it.

    Args:
        address: Where the server listens.
        policy: The file from `samovar aggregate serve --print-policy`. Real hardware is refused
            without one that names an enclave.
        token: The file of the contributors' token.
        allow_simulated: Whether to accept the simulator, which protects nothing.
        timeout: The seconds for which the server may be silent.
    """
    pins = "" if policy is None else _read(policy)
    secret = None if token is None else _read(token)
    connection = Connection(address, pins, allow_simulated, secret, timeout)
    evidence = connection.evidence()
    for applies, message in [
        (evidence.simulated, "this server is simulated, and protects nothing"),
        (evidence.debug, "this is a debug enclave, whose host can read its memory"),
        (not connection.pins_settings, "the policy does not pin the server's settings-hash"),
    ]:
        if applies:
            warnings.warn(message, UnprotectedWarning, stacklevel=2)
            break
    return Client(connection)


def _read(file: File) -> str:
    return Path(file).read_text(encoding="utf-8-sig", errors="replace")


class Client:
    """One attested connection, made by `connect`. It never reconnects or sends anything twice.

    Threads may share it, and then take turns. `owner` is always the file of the owner's credential.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the connection."""
        self._connection.close()

    @property
    def evidence(self) -> Evidence:
        """What was verified about the server."""
        return self._connection.evidence()

    def create_stream(
        self,
        name: str,
        *,
        owner: File,
        capacity: int,
        bounds: tuple[float, float],
        mechanism: Mechanism = "blt",
        rho: float | None = None,
        epsilon: float | None = None,
        delta: float | None = None,
    ) -> Stream:
        """Creates a stream of up to `capacity` values, whose budget is for one value."""
        capacity = in_range("capacity", capacity, 1, 2**32)
        parameters = (mechanism, capacity, bounds, (rho, epsilon, delta))
        return self._connection.create_stream(_read(owner), name, parameters)

    def stream(self, name: str) -> Stream:
        """Returns a stream's parameters and latest total. Reading costs no privacy."""
        return self._connection.stream(name)

    def list_streams(self) -> list[Stream]:
        """Returns every stream, in order of name."""
        return self._connection.list_streams()

    def add(
        self,
        name: str,
        values: ArrayLike,
        *,
        seen: int = 0,
        max_rho: float | None = None,
        max_epsilon: float | None = None,
        max_delta: float | None = None,
    ) -> pd.DataFrame:
        """Adds values to a stream, and returns `outcome`, `count`, `noisy_sum` and `std_error`.

        Nothing is sent if the stream's budget is above the limit, which by default is a rho of 0.5.
        Nor is it if the stream has fewer values than `seen`, a count that you saw earlier.
        """
        array, limit = finite_values(values), (max_rho, max_epsilon, max_delta)
        seen = in_range("seen", seen, 0, 2**32)
        outcomes, answers, error = self._connection.add(name, limit, seen, array.tobytes())
        result = pd.DataFrame({"outcome": outcomes + ["not_added"] * (len(array) - len(outcomes))})
        figures = np.full((len(array), 3), np.nan)
        figures[result["outcome"] == "added"] = np.frombuffer(answers).reshape(-1, 3)
        result[["count", "noisy_sum", "std_error"]] = figures
        return _unless_failed(result.astype({"count": "Int64"}), error)

    def close_stream(self, name: str, *, owner: File, remove: bool = False) -> Stream:
        """Ends a stream, which stays readable unless it is removed."""
        return self._connection.close_stream(_read(owner), name, remove)

    def create_series(
        self,
        name: str,
        *,
        owner: File,
        every: Every,
        max_rows: int,
        count: bool = False,
        sum: bool = False,
        mean: bool = False,
        bounds: tuple[float, float] | None = None,
        keys: Iterable[str | int] | None = None,
        rho: float | None = None,
        epsilon: float | None = None,
        delta: float | None = None,
    ) -> Series:
        """Creates a series, whose budget covers up to `max_rows` rows of a person for all time."""
        max_rows = in_range("max_rows", max_rows, 1, 100_000)
        plan = Plan((count, sum, mean), bounds, max_rows, (rho, epsilon, delta))
        names = [] if keys is None else key_names(keys)
        return self._connection.create_series(_read(owner), name, plan, every, names)

    def series(self, name: str) -> Series:
        """Returns a series' design."""
        return self._connection.series(name)

    def list_series(self) -> list[str]:
        """Returns the names of all series, in order."""
        return self._connection.list_series()

    def contribute(
        self,
        name: str,
        frame: pd.DataFrame,
        *,
        user: str,
        sent: File,
        by: str | None = None,
        column: str | None = None,
        missing: Missing = "error",
        max_rho: float | None = None,
        max_epsilon: float | None = None,
        max_delta: float | None = None,
    ) -> pd.DataFrame:
        """Adds rows to the open period of a series, and returns the `outcome` of each.

        `user`, `by` and `column` name the columns of users, keys and values. `sent` is the file
        that counts each person's rows: give the same one for as long as the series runs. Nothing
        is sent if the series' budget is above the limit, which by default is a rho of 0.5.
        """
        columns = Columns(frame, missing)
        series = self._connection.open_series(name, (max_rho, max_epsilon, max_delta))
        rows = _rows(series, columns, user, by, column)
        people = self._connection.people(series, [row[0] for row in rows])
        outcomes: list[str] = []
        error = None
        with open_sent(sent) as counts:
            while error is None and len(outcomes) < len(rows):
                batch = slice(len(outcomes), len(outcomes) + _ROWS_IN_A_REQUEST)
                taken, error = self._send(series, rows[batch], people[batch], counts)
                outcomes += taken
        result = pd.DataFrame({"outcome": "missing"}, index=frame.index)
        result.loc[columns.complete, "outcome"] = outcomes + ["not_added"] * (
            len(rows) - len(outcomes)
        )
        return _unless_failed(result, error)

    def _send(
        self, series: Series, rows: list[tuple[str, str, float]], people: list[bytes], counts: Sent
    ) -> tuple[list[str], Error | None]:
        """Sends one request. Its rows are counted on disk first, so that no crash forgets them."""
        more = Counter(people)
        before = counts.read(more)
        expected = {person: count + more[person] for person, count in before.items()}
        counts.write(expected)
        outcomes, after, error = self._connection.contribute(series, rows, before)
        if after != expected:
            counts.write(after)
        return ["unknown"] * len(rows) if isinstance(
            error, UnknownOutcomeError
        ) else outcomes, error

    def history(self, name: str, *, whole: bool = False) -> pd.DataFrame:
        """Returns a series' published periods, as `release` would. Reading costs no privacy."""
        series = self._connection.series(name)
        starts, lines = self._connection.history(series, whole)
        return table(lines, series.statistics, starts, series.keys or None)

    def close_series(self, name: str, *, owner: File, remove: bool = False) -> Series:
        """Publishes the open period and ends the series. It stays readable unless it is removed."""
        return self._connection.close_series(_read(owner), name, remove)


def _rows(
    series: Series, columns: Columns, user: str, by: str | None, column: str | None
) -> list[tuple[str, str, float]]:
    """Returns the user, key and value of each complete row."""
    if (by is None) == bool(series.keys):
        raise ValueError(f"give by if and only if the series has keys; it has {series.keys}")
    if (column is None) != (series.bounds is None):
        raise ValueError(f"give column if and only if the series has bounds: {series.bounds}")
    users = columns.names(user)
    keys = np.full(len(users), "", dtype=np.object_) if by is None else columns.names(by)
    values = np.zeros(len(users)) if column is None else columns.numbers(column)
    used = columns.complete
    if by is not None and not set(keys[used]) <= set(series.keys):
        # Holding such a row back would show the host its key.
        message = f"rows whose key is not one of {series.keys} count only towards the cap"
        warnings.warn(message, stacklevel=3)
    return list(zip(users[used], keys[used], values[used].tolist(), strict=True))


def _unless_failed(outcomes: pd.DataFrame, error: Error | None) -> pd.DataFrame:
    if error is not None:
        error.outcomes = outcomes
        raise error
    return outcomes
