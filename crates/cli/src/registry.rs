//! Where each service is registered.

use samovar_abi::{Host, NoFunctions};
use samovar_aggregate_workload::Feeder;
use samovar_boundary_driver::Driver;
use samovar_bundle::Build;
use samovar_host::cost::injected;
use samovar_lab::Suite;
use samovar_meter::Meter;

use crate::commands::worker::{elf, program};

/// The suites of `samovar bench`, in the order of the report.
pub fn suites() -> Vec<Box<dyn Suite>> {
    let library = |name| samovar_bundle::payload(name, Build::Preload).map_or(&[][..], |it| it.elf);
    let tools = samovar_attribution::Tools {
        probe: library("samovar_probe"),
        malloc: library("samovar_malloc"),
    };
    vec![
        Box::new(samovar_boundary_host::Boundary),
        Box::new(samovar_oblivious_host::Oblivious),
        Box::new(samovar_messaging_host::Messaging(|| program("messaging"))),
        Box::new(samovar_aggregate_host::Aggregate::default()),
        Box::new(samovar_stream_host::Stream::default()),
        Box::new(samovar_events_host::Events(events)),
        Box::new(samovar_attribution::Crate::new(tools)),
    ]
}

/// What the commands and the suite of `events` need.
pub fn events() -> samovar_lab::Result<samovar_events_host::Context> {
    let (program, legacy) = (program("events")?, elf("events-legacy", Build::Native)?);
    Ok(samovar_events_host::Context { program, legacy })
}

/// The host functions of a payload that runs in an enclave.
pub fn host_functions(payload: &str) -> Box<dyn Host> {
    match payload {
        "boundary" | "boundary-lvi" => Box::new(Meter::new(Driver::default(), injected)),
        "aggregate-bench" => Box::new(Meter::new(Feeder::default(), injected)),
        _ => Box::new(Meter::new(NoFunctions, injected)),
    }
}
