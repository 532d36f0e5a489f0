//! The `boundary` benchmark.

#[cfg(not(target_env = "sgx"))]
use samovar_arena as _;
use samovar_enclave::{host, run_benchmark};

fn main() -> std::process::ExitCode {
    let mut host = host!(samovar_meter::Meter::native(samovar_boundary_driver::Driver::default()));
    run_benchmark(samovar_boundary_core::main, &mut host)
}
