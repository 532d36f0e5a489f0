//! [`Host`] across a real enclave boundary.
#![allow(unsafe_code)]

use std::arch::asm;
use std::slice;
use std::sync::atomic::AtomicU64;

use samovar_abi::usercall::{Usercall, WORD};
use samovar_abi::{Function, Host, HostError, Shared};

/// The implementation of [`Host`] that leaves the enclave to call the real host.
///
/// Make one for each thread and keep it, because it owns a buffer that later calls reuse.
#[derive(Debug, Default)]
pub struct Usercalls {
    buffer: Option<UserBuffer>,
}

impl Usercalls {
    /// Creates a handle to the host. It allocates nothing until the first exchange.
    pub fn new() -> Self {
        Self::default()
    }

    fn buffer(&mut self, len: usize) -> Result<&UserBuffer, HostError> {
        let buffer = match self.buffer.take() {
            Some(buffer) if buffer.len >= len => buffer,
            _ => UserBuffer::new(len.max(4096).next_power_of_two())?,
        };
        Ok(self.buffer.insert(buffer))
    }
}

impl Host for Usercalls {
    fn call(&mut self, function: Function, argument: u64) -> Result<u64, HostError> {
        let (code, value) = exit(Usercall::Call, [function.0.into(), argument, 0, 0]);
        HostError::check(code).map(|()| value)
    }

    fn exchange(
        &mut self,
        function: Function,
        request: &[u8],
        reply: &mut [u8],
    ) -> Result<usize, HostError> {
        let reply_at = request.len().next_multiple_of(WORD);
        let buffer = self.buffer(reply_at + reply.len())?;
        buffer.copy_out(request);
        let (code, len) = exit(
            Usercall::Exchange,
            [function.0.into(), buffer.address as u64, request.len() as u64, reply.len() as u64],
        );
        HostError::check(code)?;
        let len = usize::try_from(len).map_err(|_| HostError::Violation)?;
        let reply = reply.get_mut(..len).ok_or(HostError::Violation)?;
        // Nothing is copied on the guess that the host's length passed its check.
        load_fence();
        buffer.copy_in(reply_at, reply);
        Ok(len)
    }

    fn share(&mut self, function: Function, words: usize) -> Result<Shared, HostError> {
        let len =
            std::alloc::Layout::array::<AtomicU64>(words).map_err(|_| HostError::Failed)?.size();
        let (code, address) = exit(Usercall::Share, [function.0.into(), words as u64, 0, 0]);
        HostError::check(code)?;
        let address = user_address(address, len)?;
        // SAFETY: the range is aligned and holds no Rust value of the enclave's, and atomics may
        // change at any time. A host that unmaps it only stops the enclave, as it always can.
        Ok(unsafe { slice::from_raw_parts(address as *const AtomicU64, words) })
    }
}

/// Memory known to lie wholly outside the enclave, aligned to and padded to whole words.
#[derive(Debug)]
struct UserBuffer {
    address: usize,
    len: usize,
}

impl UserBuffer {
    fn new(len: usize) -> Result<Self, HostError> {
        let (code, address) = exit(Usercall::Alloc, [len as u64, WORD as u64, 0, 0]);
        if code != 0 {
            return Err(HostError::Failed);
        }
        Ok(Self { address: user_address(address, len)?, len })
    }

    /// Writes `bytes` at the start, padded with zeros to a whole word.
    fn copy_out(&self, bytes: &[u8]) {
        assert!(bytes.len() <= self.len);
        let (words, tail) = bytes.as_chunks::<WORD>();
        let target = self.address as *mut [u8; WORD];
        // SAFETY: the buffer holds `bytes` and is not enclave memory, so no Rust value changes.
        unsafe { copy_words(words.as_ptr(), target, words.len()) };
        if !tail.is_empty() {
            let mut last = [0; WORD];
            last[..tail.len()].copy_from_slice(tail);
            // SAFETY: as above; the buffer's length is a whole number of words.
            unsafe {
                (target.add(words.len()).cast::<u64>()).write_volatile(u64::from_ne_bytes(last))
            };
        }
    }

    /// Fills `bytes` from `offset`, reading each word once, as the host may change it meanwhile.
    fn copy_in(&self, offset: usize, bytes: &mut [u8]) {
        assert!(offset.is_multiple_of(WORD) && offset + bytes.len() <= self.len);
        let (words, tail) = bytes.as_chunks_mut::<WORD>();
        let source = (self.address + offset) as *const [u8; WORD];
        // SAFETY: the buffer holds that many bytes, and any bytes are valid in `words`.
        unsafe { copy_words(source, words.as_mut_ptr(), words.len()) };
        if !tail.is_empty() {
            // SAFETY: as above; the buffer's length is a whole number of words.
            let last = unsafe { source.add(words.len()).cast::<u64>().read_volatile() };
            tail.copy_from_slice(&last.to_ne_bytes()[..tail.len()]);
        }
    }
}

impl Drop for UserBuffer {
    fn drop(&mut self) {
        exit(Usercall::Free, [self.address as u64, self.len as u64, WORD as u64, 0]);
    }
}

#[repr(C)]
struct Registers(u64, u64);

// `std` defines these in its entry code, and the signer fills in the size, which is measured.
unsafe extern "C" {
    fn usercall(number: u64, p1: u64, p2: u64, abort: u64, p3: u64, p4: u64) -> Registers;
    safe static ENCLAVE_SIZE: usize;
}

fn exit(call: Usercall, [p1, p2, p3, p4]: [u64; 4]) -> (u64, u64) {
    // SAFETY: `usercall` saves and restores what the C convention requires and scrubs every other
    // register. The host cannot touch enclave memory, whatever the arguments.
    let Registers(first, second) = unsafe { usercall(call as u64, p1, p2, 0, p3, p4) };
    (first, second)
}

/// Checks that `len` bytes at an address from the host are aligned and wholly outside the enclave.
fn user_address(address: u64, len: usize) -> Result<usize, HostError> {
    let address = usize::try_from(address).map_err(|_| HostError::Violation)?;
    let end = address.checked_add(len).ok_or(HostError::Violation)?;
    let enclave = enclave_range();
    let outside = end <= enclave.start || address >= enclave.end;
    if address == 0 || !address.is_multiple_of(WORD) || !outside {
        return Err(HostError::Violation);
    }
    // Nothing uses the address on the guess that it passed.
    load_fence();
    Ok(address)
}

fn enclave_range() -> std::ops::Range<usize> {
    let base: usize;
    // SAFETY: only computes the address of the symbol that `std` puts at offset 0.
    unsafe {
        asm!("lea {}, [rip + IMAGE_BASE]", out(reg) base, options(nostack, nomem, pure));
    }
    base..base.saturating_add(ENCLAVE_SIZE)
}

fn load_fence() {
    // SAFETY: SSE2 is part of x86-64.
    unsafe { std::arch::x86_64::_mm_lfence() };
}

/// Copies in whole words, which `memcpy` does not promise.
///
/// # Safety
/// `source` must be readable and `target` writable for `count` words.
unsafe fn copy_words(source: *const [u8; WORD], target: *mut [u8; WORD], count: usize) {
    // SAFETY: the caller's promise; the direction flag is clear in Rust code.
    unsafe {
        asm!(
            "rep movsq",
            inout("rcx") count => _, inout("rsi") source => _, inout("rdi") target => _,
            options(nostack, preserves_flags),
        );
    }
}
