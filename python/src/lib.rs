//! The module `samovar._native`, whose interface is in `samovar/_native.pyi`.
//!
//! The Python code prepares columns and builds data frames. Everything that privacy or attestation
//! rests on is done by the crates that the `samovar` program uses.

mod arguments;
mod arrays;
mod client;
mod described;
mod errors;
mod mechanisms;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::arguments::Plan;
    #[pymodule_export]
    use crate::client::Connection;
    #[pymodule_export]
    use crate::described::{Evidence, Series, Stream};
    #[pymodule_export]
    use crate::mechanisms::{period_numbers, period_starts, release, running_totals};
}
