//! Counting the page faults of an enclave whose data does not fit in enclave memory.

use std::ops::Range;

use samovar_host::cost::Terms;
use samovar_image::PAGE;

use super::Executed;
use super::locality::{LINE, Touch};
use super::pipeline::SWEEP_FROM_MEMORY_NS;
use crate::estimate::Estimate;

/// How far off the size of all the data that a program jumps in or sweeps may be, as a factor.
const SIZE_ERROR: f64 = 1.08;

/// Whether the heap that is in use may be more than enclave memory. It is used from the bottom up.
pub(super) fn may_page(runs: &[Vec<Executed>], heap: &Range<u64>, terms: &Terms) -> bool {
    let addresses = runs.iter().flatten().flat_map(|it| it.addresses);
    let top = addresses.filter(|it| heap.contains(it)).max().unwrap_or(heap.start);
    (top - heap.start) as f64 > terms.epc_bytes.low
}

/// The faults among these accesses.
pub(super) fn faults(touches: &[Touch], terms: &Terms) -> Estimate {
    let room = &terms.epc_bytes;
    let [value, low, high] = [room.value, room.high * SIZE_ERROR, room.low / SIZE_ERROR]
        .map(|room| touches.iter().map(|touch| chance_of_fault(*touch, room)).sum());
    Estimate::new(value, low, high)
}

/// The faults in each nanosecond of the repeated string instruction that ends these accesses.
pub(super) fn rate_of_copying(touches: &[[Touch; 2]], terms: &Terms) -> Estimate {
    faults(touches.last().map_or(&[], |it| it), terms).map(|it| it / SWEEP_FROM_MEMORY_NS)
}

fn chance_of_fault(touch: Touch, room: f64) -> f64 {
    match touch {
        // Each page has been evicted by the time that the sweep comes round again.
        Touch::Sweep(footprint) if footprint > room => LINE as f64 / PAGE as f64,
        Touch::Jump { footprint, is_new_page: true } => (1.0 - room / footprint).max(0.0),
        _ => 0.0,
    }
}
