//! Sharing out the file descriptors, so that callers can never take those that storage needs.

/// For files, listeners and the connections that the service makes.
const RESERVE: std::ops::RangeInclusive<usize> = 48..=1024;

/// The most that each use may have at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Descriptors {
    pub connections: usize,
    pub files: usize,
    pub admin: usize,
}

impl Descriptors {
    /// Raises the process's limit as far as it may, towards what so many connections need.
    pub fn claim(connections: usize, threads: usize) -> Self {
        let wanted = connections.saturating_add(RESERVE.end() + 2 * threads);
        let limit = rlimit::increase_nofile_limit(wanted as u64).ok();
        let limit = limit.and_then(|it| usize::try_from(it).ok()).unwrap_or(wanted);
        // Each thread has its poll and its waker.
        Self::within(limit.saturating_sub(2 * threads), connections)
    }

    fn within(limit: usize, connections: usize) -> Self {
        let reserve = limit.saturating_sub(connections).max(limit / 4);
        let reserve = reserve.clamp(*RESERVE.start(), *RESERVE.end());
        Self {
            connections: connections.min(limit.saturating_sub(reserve).max(1)),
            files: reserve / 4,
            admin: (reserve / 8).min(64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_uses_together_leave_room_under_any_limit() {
        for limit in (64..20_000).step_by(7) {
            let Descriptors { connections, files, admin } = Descriptors::within(limit, 16_384);
            assert!(connections + files + admin + 24 <= limit, "{limit}");
        }
        let ample = Descriptors { connections: 16_384, files: 256, admin: 64 };
        assert_eq!(Descriptors::within(16_384 + 1024, 16_384), ample);
    }
}
