//! The `oblivious` benchmark with the algorithms of `rostl-sort`, for comparison. Native only.
//!
//! The input, its alignment and the checks are those of [`samovar_oblivious_core`]. `rostl-sort`
//! chooses its conditional move when it is compiled, so it is built for AVX2 and for AVX-512.

use bytemuck::{Pod, Zeroable};
use rostl_primitives::traits::{_Cmovbase, Cmov};
use rostl_primitives::{cmov_body, cxchg_body, impl_cmov_for_pod};
use rostl_sort::{bitonic, compaction};
#[cfg(not(test))]
use samovar_arena as _;
use samovar_enclave::Host;
use samovar_enclave::timing::Failure;
use samovar_oblivious_core::{Algorithm, Record, key, main_with, place};

fn main() -> std::process::ExitCode {
    let mut host = samovar_meter::Meter::native(samovar_abi::NoFunctions);
    samovar_enclave::run_benchmark(benchmark, &mut host)
}

/// Runs the benchmark with `rostl-sort`. The arguments are `CASE RECORDS`.
fn benchmark(host: &mut dyn Host, args: &[String]) -> Result<(), Failure> {
    main_with(host, args, run)
}

/// A record that the compiler knows to start on a cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Aligned(Record);

impl_cmov_for_pod!(Aligned);

fn run(algorithm: Algorithm, records: &mut [Record], keys: &mut [u64]) -> Result<(), Failure> {
    let records: &mut [Aligned] =
        bytemuck::try_cast_slice_mut(records).map_err(|_| "the records are not aligned")?;
    match algorithm {
        // Whole records are the payload, so it moves the same bytes as Samovar's sort.
        // `bitonic_sort` on whole records is about as fast; a 248-byte payload, slower.
        Algorithm::Sort => {
            keys.iter_mut().zip(&*records).for_each(|(slot, record)| *slot = key(&record.0));
            bitonic::bitonic_payload_sort(keys, records);
        }
        Algorithm::Compact => _ = compaction::compact(records, |record| key(&record.0) & 1 == 0),
        // It takes the number of records that go before each place.
        Algorithm::Expand => {
            let before = |at: usize| at / 2 + usize::from(place(at as u64 / 2) < at as u64);
            let counts: Vec<_> = (0..=records.len()).map(before).collect();
            compaction::distribute_payload(records, &counts);
        }
        Algorithm::Shuffle => {
            return Err("rostl-sort's shuffle is its sort on a copy; compare with `sort`".into());
        }
        _ => return Err("rostl-sort has no such algorithm; compare with `sort`".into()),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use samovar_enclave::{Function, HostError};

    use super::*;

    /// Answers calls in turn: the iterations of a batch, its end, and then a batch of 0.
    struct Script(std::slice::Iter<'static, u64>);

    impl Host for Script {
        fn call(&mut self, _: Function, _: u64) -> Result<u64, HostError> {
            self.0.next().copied().ok_or(HostError::Failed)
        }
    }

    #[test]
    fn passes_the_shared_check_at_any_count() {
        for case in ["sort", "compact", "expand"] {
            for count in [0, 1, 2, 129, 1000] {
                let mut host = Script([2, 0, 0].iter());
                benchmark(&mut host, &[case.into(), count.to_string()]).unwrap();
                assert_eq!(host.0.len(), 0);
            }
        }
    }
}
