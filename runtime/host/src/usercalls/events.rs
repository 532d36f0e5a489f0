//! `wait` and `send`, on which the enclave's `std` builds every lock, channel and sleep.

use std::io::{self, ErrorKind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use samovar_abi::usercall::edp::{WAIT_INDEFINITE, WAIT_NO};

/// The ABI defines four bits, and an event is a set of them.
const EVENT_SETS: usize = 16;

/// One TCS's queue. It counts each kind of event, so that sending allocates nothing.
#[derive(Default)]
pub(crate) struct Events {
    pending: Mutex<[u64; EVENT_SETS]>,
    arrived: Condvar,
}

impl Events {
    pub fn send(&self, event: u64) -> io::Result<()> {
        let event =
            Some(checked(event)?).filter(|event| *event != 0).ok_or(ErrorKind::InvalidInput)?;
        self.lock()[event] += 1;
        self.arrived.notify_one();
        Ok(())
    }

    /// Takes an event whose bits are all in `mask`, waiting for up to `timeout` nanoseconds.
    pub fn wait(&self, mask: u64, timeout: u64) -> io::Result<u64> {
        let mask = checked(mask)?;
        if (mask, timeout) == (0, WAIT_NO) {
            // This is `std::thread::yield_now`.
            thread::yield_now();
        }
        let matching = |pending: &[u64; EVENT_SETS]| {
            (1..EVENT_SETS).find(|&it| it & !mask == 0 && pending[it] > 0)
        };
        let absent = |pending: &mut _| matching(pending).is_none();
        let mut pending = match timeout {
            WAIT_NO => self.lock(),
            WAIT_INDEFINITE => {
                self.arrived.wait_while(self.lock(), absent).unwrap_or_else(PoisonError::into_inner)
            }
            _ => {
                let waited = self.arrived.wait_timeout_while(
                    self.lock(),
                    Duration::from_nanos(timeout),
                    absent,
                );
                waited.unwrap_or_else(PoisonError::into_inner).0
            }
        };
        let none = if timeout == WAIT_NO { ErrorKind::WouldBlock } else { ErrorKind::TimedOut };
        let event = matching(&pending).ok_or(none)?;
        pending[event] -= 1;
        Ok(event as u64)
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn has(&self, mask: u64) -> bool {
        self.lock().iter().zip(0..).any(|(count, event): (_, u64)| *count > 0 && event & !mask == 0)
    }

    /// Forgets what was sent to the TCS's last thread.
    pub fn clear(&self) {
        self.lock().fill(0);
    }

    fn lock(&self) -> MutexGuard<'_, [u64; EVENT_SETS]> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn checked(bits: u64) -> io::Result<usize> {
    usize::try_from(bits)
        .ok()
        .filter(|bits| *bits < EVENT_SETS)
        .ok_or(ErrorKind::InvalidInput.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_delivered_once_and_only_to_a_mask_that_covers_it() {
        let events = Events::default();
        let wait = |mask, timeout| events.wait(mask, timeout).map_err(|error| error.kind());
        events.send(0b0110).unwrap();
        assert_eq!(wait(0b0100, WAIT_NO), Err(ErrorKind::WouldBlock));
        assert_eq!(wait(0b0100, 1000), Err(ErrorKind::TimedOut));
        assert_eq!(wait(0b0111, WAIT_INDEFINITE), Ok(0b0110));
        assert_eq!(wait(0b0111, WAIT_NO), Err(ErrorKind::WouldBlock));
        assert_eq!(wait(0x10, WAIT_NO), Err(ErrorKind::InvalidInput));
        assert!(events.send(0).is_err() && events.send(0x10).is_err());
    }
}
