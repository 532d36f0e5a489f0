"""What a client raises. An unusable argument is a `ValueError` or a `TypeError` instead."""

import pandas as pd


class Error(Exception):
    """A request failed."""

    outcomes: pd.DataFrame | None = None
    """What became of each value or row, if `add` or `contribute` had begun to send them."""


class AttestationError(Error):
    """The server is not the enclave that the policy asks for. Nothing was sent."""


class RefusedError(Error):
    """The server or the client turned the request down."""


class UnreachableError(Error):
    """The server could not be asked, or did not answer a request that changes nothing."""


class UnknownOutcomeError(Error):
    """The connection failed after a change was sent. Sending it again may make it twice."""


class UnprotectedWarning(UserWarning):
    """The policy accepted a server whose host may be able to read what it is sent."""
