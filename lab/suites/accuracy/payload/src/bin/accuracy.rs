//! The `accuracy` benchmark.

#[cfg(not(target_env = "sgx"))]
use samovar_arena as _;
use samovar_enclave::{host, run_benchmark};

fn main() -> std::process::ExitCode {
    let mut host = host!(samovar_meter::Meter::native(samovar_abi::NoFunctions));
    run_benchmark(samovar_accuracy_core::main, &mut host)
}
