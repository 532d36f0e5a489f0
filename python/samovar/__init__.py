"""Differentially private counts, sums and means over time.

`release` and `running_totals` work on data that this process may see. `connect` reaches a server
that collects the data in an attested enclave.
"""

from ._client import Client, connect
from ._errors import (
    AttestationError,
    Error,
    RefusedError,
    UnknownOutcomeError,
    UnprotectedWarning,
    UnreachableError,
)
from ._native import Evidence, Series, Stream
from ._release import release
from ._totals import Totals, running_totals

__all__ = [
    "AttestationError",
    "Client",
    "Error",
    "Evidence",
    "RefusedError",
    "Series",
    "Stream",
    "Totals",
    "UnknownOutcomeError",
    "UnprotectedWarning",
    "UnreachableError",
    "connect",
    "release",
    "running_totals",
]
