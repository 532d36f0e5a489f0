//! Shares independent parts of a network among threads.

use core::ops::Range;

/// Less work than this many bytes of tiles takes less time than starting a thread.
const SHORTEST: usize = 1 << 20;

/// The threads worth using for so many bytes.
pub(super) fn worth(threads: usize, bytes: usize) -> usize {
    threads.min(bytes / SHORTEST).max(1)
}

/// Calls `work` once with each of `parts`, and with the threads that this part may use.
pub(super) fn share(threads: usize, parts: Range<usize>, work: &(impl Fn(usize, usize) + Sync)) {
    if threads < 2 || parts.len() < 2 {
        return parts.for_each(|part| work(part, threads));
    }
    let half = threads / 2;
    let middle = parts.start + portion(parts.len(), half, threads);
    join(&|| share(half, parts.start..middle, work), &|| {
        share(threads - half, middle..parts.end, work);
    });
}

/// The parts that `some` of the `threads` take.
#[inline(never)]
fn portion(parts: usize, some: usize, threads: usize) -> usize {
    (parts * some / threads).max(1)
}

#[cfg(feature = "threads")]
fn join(first: &(dyn Fn() + Sync), second: &dyn Fn()) {
    std::thread::scope(|scope| {
        if std::thread::Builder::new().spawn_scoped(scope, first).is_err() {
            first();
        }
        second();
    });
}

#[cfg(not(feature = "threads"))]
fn join(first: &(dyn Fn() + Sync), second: &dyn Fn()) {
    first();
    second();
}
