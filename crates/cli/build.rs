//! Builds and packs the payloads of the chosen features.

use std::process::ExitCode;

fn main() -> ExitCode {
    samovar_bundle::build().map_or_else(
        |error| {
            eprintln!("cannot build the enclave payloads: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
