"""The file that remembers how many rows have been sent for each person.

A host can make its server forget, and only a contributor who remembers keeps to the cap then.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager

_PATIENCE_SECONDS = 600


class Sent:
    """The counts, while no other thread or process can use them."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def read(self, people: Iterable[bytes]) -> dict[bytes, int]:
        """Returns the count of each of these people."""
        query = "SELECT coalesce(max(rows), 0) FROM sent WHERE person = ?"
        return {it: self._database.execute(query, [it]).fetchone()[0] for it in people}

    def write(self, counts: Mapping[bytes, int]) -> None:
        """Replaces these counts, and returns once they are on disk."""
        with self._database:
            self._database.executemany("REPLACE INTO sent VALUES (?, ?)", counts.items())


@contextmanager
def open_sent(path: str | os.PathLike[str]) -> Iterator[Sent]:
    """Opens and locks the file, which is made if it is missing."""
    # An absolute path is never one of SQLite's names for a database in memory.
    file = os.path.abspath(path)
    try:
        with closing(sqlite3.connect(file, timeout=_PATIENCE_SECONDS)) as database:
            database.executescript(
                """
                PRAGMA synchronous = EXTRA;
                BEGIN EXCLUSIVE;
                PRAGMA locking_mode = EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS sent (person BLOB PRIMARY KEY, rows INTEGER NOT NULL)
                    WITHOUT ROWID;
                COMMIT;
                """
            )
            yield Sent(database)
    except sqlite3.Error as cause:
        raise OSError(f"cannot keep the counts of sent rows in {file}: {cause}") from cause
