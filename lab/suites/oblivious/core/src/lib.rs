//! The trusted half of the `oblivious` benchmark: works on seeded records, and checks every result.
//!
//! The records are test data and no secret, so making and checking them is ordinary code.

mod algorithms;
mod checks;
mod records;
mod workload;

use samovar_enclave::Host;
use samovar_enclave::timing::{Failure, measure};
use samovar_oblivious::{Engine, Waksman};

pub use algorithms::{Algorithm, Implementation};
pub use records::{RECORD_SIZE, Record, key, place};
use workload::Repeated;

/// Heap for everything but the records and their keys: alignment, arguments and the allocator.
const HEAP_SLACK: u64 = 1 << 20;

/// Runs the benchmark with Samovar's algorithms. The arguments are `CASE RECORDS [avx2]`.
pub fn main(host: &mut dyn Host, args: &[String]) -> Result<(), Failure> {
    match args.split_last() {
        Some((last, args)) if last == "avx2" => {
            main_with(host, args, algorithms::samovar(|threads| Engine::Avx2 { threads }))
        }
        _ => main_with(host, args, algorithms::samovar(|threads| Engine::Fastest { threads })),
    }
}

/// As [`main`], with the same input and checks, for any implementation.
pub fn main_with(
    host: &mut dyn Host,
    args: &[String],
    implementation: impl Implementation,
) -> Result<(), Failure> {
    let [case, count] = args else {
        return Err("expected the arguments `CASE RECORDS`, such as `sort RECORDS`".into());
    };
    let Some(&(_, algorithm)) = Algorithm::ALL.iter().find(|(name, _)| name == case) else {
        let cases = Algorithm::ALL.map(|(name, _)| name).join(", ");
        return Err(format!("there is no case `{case}`; choose one of {cases}").into());
    };
    let count = count.parse().map_err(|_| format!("`{count}` is not a number of records"))?;
    measure(host, &mut Repeated::new(algorithm, count, implementation)?)
}

/// The bytes of heap that a run on this many records needs, or `None` if that overflows.
pub fn heap_size(algorithm: Algorithm, records: u64) -> Option<u64> {
    let table = records.checked_mul((RECORD_SIZE + size_of::<u64>()) as u64)?;
    let len = usize::try_from(records).ok()?;
    let further = match algorithm {
        Algorithm::Prepare | Algorithm::Apply => Waksman::heap(len) + Waksman::scratch_heap(len),
        Algorithm::TwoSorts => usize::try_from(table).ok()?,
        _ => 0,
    };
    table.checked_add(further as u64)?.checked_add(HEAP_SLACK)
}
