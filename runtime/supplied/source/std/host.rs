//! Asking Samovar's runner, if that is the host.

use super::portable::wire::{self, Answer, BUFFER, Op, Request, violation};
use crate::io::{self, ErrorKind};
use crate::num::NonZero;
use crate::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use crate::sys::pal::abi::usercalls::alloc::{User, UserRef};
use crate::sys::pal::abi::usercalls::{self, raw};

/// How many buffers are allocated at once.
const BUFFERS_AT_ONCE: usize = 16;

static SPARE: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// A lock that is held briefly. Waiting for one takes two exits, so it is worth trying for a while.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let attempt = |_| mutex.try_lock().inspect_err(|_| crate::hint::spin_loop()).ok();
    (0..1000)
        .find_map(attempt)
        .unwrap_or_else(|| mutex.lock().unwrap_or_else(PoisonError::into_inner))
}

/// [`BUFFER`] bytes outside the enclave. They are kept for reuse, which saves two exits.
pub struct Buffer(usize);

impl Buffer {
    pub fn new() -> Self {
        let spare = lock(&SPARE).pop();
        Self(spare.unwrap_or_else(|| {
            // This checks that the host's address is outside the enclave.
            let first = User::<[u8]>::uninitialized(BUFFER * BUFFERS_AT_ONCE)
                .into_raw()
                .cast::<u8>() as usize;
            lock(&SPARE).extend((1..BUFFERS_AT_ONCE).map(|it| first + it * BUFFER));
            first
        }))
    }

    pub fn address(&self) -> u64 {
        self.0 as u64
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        // SAFETY: the memory is the host's and this buffer's alone, and the index is checked.
        let all = unsafe { UserRef::<[u8]>::from_raw_parts_mut(self.0 as *mut u8, BUFFER) };
        all[offset..][..bytes.len()].copy_from_enclave(bytes);
    }

    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        // SAFETY: as above. Any bytes that the host puts there are valid.
        let all = unsafe { UserRef::<[u8]>::from_raw_parts(self.0 as *const u8, BUFFER) };
        all[offset..][..bytes.len()].copy_to_enclave(bytes);
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        lock(&SPARE).push(self.0);
    }
}

/// Fails under another runner, without harm.
pub fn check_runner() -> io::Result<()> {
    static IS_SAMOVAR: OnceLock<bool> = OnceLock::new();
    let greet =
        || usercalls::connect_stream(wire::GREETING).map(|it| usercalls::close(it.0)).is_ok();
    match IS_SAMOVAR.get_or_init(greet) {
        true => Ok(()),
        false => Err(io::const_error!(
            ErrorKind::Unsupported,
            "only Samovar's runner has this; use `samovar run`"
        )),
    }
}

pub fn ask(request: Request<'_>) -> io::Result<Answer> {
    check_runner()?;
    if request.bytes.len() > wire::CHUNK {
        return Err(ErrorKind::InvalidInput.into());
    }
    let (request, mut buffer) = (request.encode(), Buffer::new());
    let reply_at = request.len().next_multiple_of(8);
    let room = (BUFFER - reply_at) as u64;
    buffer.write(0, &request);
    let exchange = const { NonZero::new(wire::EXCHANGE).unwrap() };
    // SAFETY: the host is given only its own memory.
    let (failure, length) = unsafe {
        raw::do_usercall(
            exchange,
            wire::FUNCTION.into(),
            buffer.address(),
            request.len() as u64,
            room,
            false,
        )
    };
    if failure != 0 || length > room {
        return Err(violation());
    }
    let mut reply = vec![0; length as usize];
    buffer.read(reply_at, &mut reply);
    wire::decode_reply(&reply)
}

/// For a request that has only numbers, and returns one.
pub fn ask_number(op: Op, numbers: &[u64]) -> io::Result<u64> {
    ask(Request::new(op, numbers, &[])).map(|it| it.value)
}

pub fn available_parallelism() -> io::Result<NonZero<usize>> {
    // Programs size tables by it, so a host must not make it huge.
    const MOST: u64 = 4096;
    NonZero::new(ask_number(Op::Parallelism, &[])?.min(MOST) as usize).ok_or_else(violation)
}

/// From now on Ctrl-C does not end the enclave.
pub fn catch_interrupts() -> io::Result<()> {
    needs_samovar!("Ctrl-C");
    ask_number(Op::Interrupt, &[0]).map(drop)
}

/// Blocks until the host says that Ctrl-C was pressed.
pub fn wait_for_interrupt() -> io::Result<()> {
    ask_number(Op::Interrupt, &[1]).map(drop)
}
