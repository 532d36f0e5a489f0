//! What joins a benchmark's trusted code to a back end, so that one source serves all of them.

use std::process::ExitCode;

use samovar_abi::Host;

use crate::timing::Failure;

/// A benchmark's trusted `main`, which gets its host and its arguments.
pub type Benchmark = fn(&mut dyn Host, &[String]) -> Result<(), Failure>;

/// Makes a thread's [`Host`]. In an enclave that is `Usercalls`, and the argument is not compiled.
/// On Linux it is the argument, which implements the host's functions in the same program.
#[macro_export]
macro_rules! host {
    ($native:expr) => {{
        #[cfg(target_env = "sgx")]
        let host = $crate::Usercalls::new();
        #[cfg(not(target_env = "sgx"))]
        let host = $native;
        host
    }};
}

/// Runs `benchmark` with the program's arguments, and prints its failure if it has one.
pub fn run_benchmark(benchmark: Benchmark, host: &mut dyn Host) -> ExitCode {
    let args: Vec<_> =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into()).collect();
    // Hidden from the optimiser, so that a native call to the host stays a call.
    match benchmark(std::hint::black_box(host), &args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("{failure}");
            ExitCode::FAILURE
        }
    }
}
