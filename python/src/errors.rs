//! Turns Rust's errors into Python's exceptions.

use std::fmt::Display;

use pyo3::exceptions::PyValueError;
use pyo3::{PyErr, import_exception};
use samovar_aggregate_client::{Error, Status};

import_exception!(samovar._errors, AttestationError);
import_exception!(samovar._errors, RefusedError);
import_exception!(samovar._errors, UnknownOutcomeError);
import_exception!(samovar._errors, UnreachableError);

/// Returns the exception for an argument that cannot be used.
pub fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// Returns the exception for a request that failed.
pub fn failed(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Unreachable(_) => UnreachableError::new_err(message),
        Error::Untrusted(_) | Error::NotPrivate => AttestationError::new_err(
            message.replace("--allow-simulated", "give allow_simulated=True"),
        ),
        Error::OutcomeUnknown(_) => UnknownOutcomeError::new_err(message),
        Error::NoSuchKey(_) => invalid(message),
        Error::Rejected(it) if it.status == Status::NotContributor => {
            RefusedError::new_err(message.replace("with --token", "to connect() as token"))
        }
        _ => RefusedError::new_err(message),
    }
}
