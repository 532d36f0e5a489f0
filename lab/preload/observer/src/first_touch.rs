//! Keeping the page faults of first touches out of the time. An enclave has none, as its memory is
//! committed before it starts, and it has no huge pages either.

use std::time::{Duration, Instant};
use std::{mem, ptr};

const PAGE: usize = 4096;
const TRIAL_PAGES: usize = 256;
const BATCH_PAGES: usize = 16;

/// What the process had used at some time.
pub(crate) struct Usage {
    faults: i64,
    processor_seconds: f64,
}

impl Usage {
    pub fn now() -> Self {
        // SAFETY: zeros are valid for the structure, which the call fills.
        let usage = unsafe {
            let mut usage: libc::rusage = mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage
        };
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        Self {
            faults: usage.ru_minflt,
            processor_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        }
    }

    /// The `seconds` since then, less those of the faults that were not prevented, such as those of
    /// static data and of other threads' heaps. That is an estimate, so it takes off half at most.
    pub fn without_faults(&self, seconds: f64, fault: Duration) -> f64 {
        let now = Self::now();
        let on_all_threads = seconds.max(now.processor_seconds - self.processor_seconds);
        let share = (now.faults - self.faults) as f64 * fault.as_secs_f64() / on_all_threads;
        seconds * (1.0 - share.min(0.5))
    }
}

/// Turns huge pages off, and returns what a first touch then costs.
pub(crate) fn time_a_fault() -> Duration {
    let (access, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping, which is touched only within its size.
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 1u64, 0u64, 0u64, 0u64);
        let pages = libc::mmap(ptr::null_mut(), TRIAL_PAGES * PAGE, access, flags, -1, 0);
        if pages == libc::MAP_FAILED {
            return Duration::ZERO;
        }
        // The median of several batches, which another process's turn cannot move.
        let mut batches: [_; TRIAL_PAGES / BATCH_PAGES] = std::array::from_fn(|batch| {
            let started = Instant::now();
            touch(pages.cast::<u8>().add(batch * BATCH_PAGES * PAGE), BATCH_PAGES * PAGE);
            started.elapsed()
        });
        batches.sort_unstable();
        let each = batches[batches.len() / 2].div_f64(BATCH_PAGES as f64);
        libc::munmap(pages, TRIAL_PAGES * PAGE);
        each
    }
}

/// Makes glibc's allocator serve large blocks from its heap too, and commits so much of that.
pub(crate) fn commit_heap(bytes: usize) {
    // SAFETY: the block is touched only within its size, and is then freed.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
        let block = libc::malloc(bytes);
        if !block.is_null() {
            touch(block.cast(), bytes);
            libc::free(block);
        }
    }
}

/// # Safety
/// The bytes must be valid to write.
unsafe fn touch(start: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    (0..bytes).step_by(PAGE).for_each(|offset| unsafe { start.add(offset).write_volatile(0) });
}
