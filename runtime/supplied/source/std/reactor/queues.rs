//! The enclave's end of the asynchronous usercall queues.

use super::super::portable::queue::Queue;
use super::super::portable::wire::violation;
use crate::sync::atomic::AtomicU64;
use crate::sys::pal::abi::mem::is_user_range;
use crate::sys::pal::abi::usercalls::alloc::User;
use crate::sys::pal::abi::usercalls::{FromSgxResult, raw};
use crate::{io, ptr, slice};

const LONGEST: u64 = 1 << 20;

pub struct Queues {
    calls: Queue<'static, 5>,
    pub returns: Queue<'static, 2>,
}

impl Queues {
    pub fn open() -> io::Result<Self> {
        // Each descriptor is the address of the entries, their number, and the address of the offsets.
        let mut descriptors = User::<[u8]>::uninitialized(6 * 8);
        let first = descriptors.as_mut_ptr().cast::<u64>();
        // SAFETY: the host is given only its own memory.
        unsafe { raw::async_queues(first.cast(), first.add(3).cast(), ptr::null_mut()) }
            .from_sgx_result()?;
        let copied = descriptors.to_enclave();
        let copied = Vec::from_iter(copied.as_chunks().0.iter().copied().map(u64::from_le_bytes));
        let (calls, returns) =
            queue(&copied[..3]).zip(queue(&copied[3..])).ok_or_else(violation)?;
        Ok(Self { calls, returns })
    }

    /// The host takes calls at every exit, and by itself within a millisecond or so.
    pub fn submit(&self, id: u64, call: raw::Usercalls, [first, second, third]: [u64; 3]) {
        while !self.calls.push(id, [call as u64, first, second, third, 0]) {
            // SAFETY: it has no pointers.
            unsafe { raw::wait(raw::EV_USERCALLQ_NOT_FULL, raw::WAIT_INDEFINITE) };
        }
    }

    pub fn has_unsent(&self) -> bool {
        !self.calls.is_empty()
    }
}

fn queue<const WORDS: usize>(descriptor: &[u64]) -> Option<Queue<'static, WORDS>> {
    let &[entries, length @ ..=LONGEST, offsets] = descriptor else { return None };
    Queue::new(words(entries, length as usize * (WORDS + 1))?, &words(offsets, 1)?[0])
}

/// `None` unless they are aligned and wholly outside the enclave.
fn words(address: u64, count: usize) -> Option<&'static [AtomicU64]> {
    let start = address as *const AtomicU64;
    let is_outside =
        !start.is_null() && start.is_aligned() && is_user_range(start.cast(), count * 8);
    // SAFETY: SSE2 is part of x86-64. Nothing uses the address on the guess that it passed.
    unsafe { crate::arch::x86_64::_mm_lfence() };
    // SAFETY: the range holds no value of the enclave's, and atomics may change at any time.
    is_outside.then(|| unsafe { slice::from_raw_parts(start, count) })
}
