//! Time that threads lose to other programs.

use std::fs;
use std::time::Duration;

/// How long this process's living threads have been ready to run, and have waited for a core. It is
/// zero if the kernel does not count that.
pub(crate) fn time_in_run_queues() -> Duration {
    let of_thread = |thread: fs::DirEntry| {
        let counters = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        counters.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
    };
    fs::read_dir("/proc/self/task").into_iter().flatten().flatten().filter_map(of_thread).sum()
}
