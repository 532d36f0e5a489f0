//! The `aggregate` benchmark.

#[cfg(not(target_env = "sgx"))]
use samovar_arena as _;
use samovar_enclave::{host, run_benchmark};

fn new_host() -> impl samovar_enclave::Host {
    host!(samovar_meter::Meter::native(samovar_aggregate_workload::Feeder::default()))
}

fn main() -> std::process::ExitCode {
    run_benchmark(
        |host, args| samovar_aggregate_workload::main(host, args, || Box::new(new_host())),
        &mut new_host(),
    )
}
