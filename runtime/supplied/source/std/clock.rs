//! The time, which is the host's word in any case.
//!
//! Asking takes an exit, and an asynchronous runtime asks several times for each request. So once
//! one has started, the time between answers comes from the CPU's counter, where SGX allows that.
//! A host that lies about that only makes the enclave fault.

use super::host::ask_number;
use super::portable::wire::Op;
use crate::cell::Cell;
use crate::sync::OnceLock;
use crate::sync::atomic::{AtomicU64, Ordering};
use crate::sys::pal::abi::usercalls::insecure_time;
use crate::time::Duration;

/// The host is asked again after so many ticks, which are some tens of milliseconds.
const TRUSTED_TICKS: u64 = 1 << 26;
/// The rate is measured over at least so many.
const MEASURED_TICKS: u64 = TRUSTED_TICKS / 4;
/// A step back of less than this is the error of an estimate, and is hidden.
const ERROR_NANOSECONDS: u64 = 10_000_000;

/// A pointer, so that only the images that count hold an RDTSC.
static COUNTED: OnceLock<fn() -> Duration> = OnceLock::new();

pub fn now() -> Duration {
    COUNTED.get().map_or_else(insecure_time, |counted| counted())
}

pub fn start_counting() {
    if ask_number(Op::Counter, &[]).is_ok_and(|it| it == 1) {
        COUNTED.get_or_init(|| counted);
    }
}

#[derive(Clone, Copy)]
struct Reading {
    ticks: u64,
    nanoseconds: u64,
    /// Nanoseconds for each tick, or 0 if that is not known.
    rate: f64,
}

fn counted() -> Duration {
    crate::thread_local!(static LAST: Cell<Reading> = const { Cell::new(Reading { ticks: 0, nanoseconds: 0, rate: 0.0 }) });
    static LATEST: AtomicU64 = AtomicU64::new(0);
    // SAFETY: the instruction has no operands.
    let ticks = || unsafe { crate::arch::x86_64::_rdtsc() };
    let estimate = LAST.try_with(|cell| {
        let (last, now) = (cell.get(), ticks());
        let since = now.wrapping_sub(last.ticks);
        if since < TRUSTED_TICKS && last.rate > 0.0 {
            return last.nanoseconds.saturating_add((since as f64 * last.rate) as u64);
        }
        let (nanoseconds, after) = (insecure_time().as_nanos() as u64, ticks());
        // An answer that was held up, as by another process, is no base for later ones.
        if since >= MEASURED_TICKS && after.wrapping_sub(now) < MEASURED_TICKS >> 6 {
            let rate = nanoseconds.saturating_sub(last.nanoseconds) as f64 / since as f64;
            let is_possible = last.ticks != 0 && (0.1..2.0).contains(&rate);
            cell.set(Reading {
                ticks: now,
                nanoseconds,
                rate: if is_possible { rate } else { 0.0 },
            });
        }
        nanoseconds
    });
    let Ok(estimate) = estimate else { return insecure_time() };
    let is_error = |latest: u64| latest.wrapping_sub(estimate) < ERROR_NANOSECONDS;
    let latest = LATEST
        .try_update(Ordering::Relaxed, Ordering::Relaxed, |it| (!is_error(it)).then_some(estimate));
    Duration::from_nanos(latest.err().unwrap_or(estimate))
}
