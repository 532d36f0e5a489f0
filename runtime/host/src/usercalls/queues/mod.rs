//! Asynchronous usercalls.
//!
//! No thread is woken for a call. The next thread to leave the enclave takes all that are queued, and
//! one that waits for their answers does the waiting for sockets itself. A further thread steps in
//! every millisecond while the enclave computes.

mod pending;

use std::io::{self, ErrorKind};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use mio::{Poll, Token, Waker};
use samovar_abi::usercall::edp::{
    EV_CANCELQ_NOT_FULL, EV_RETURNQ_NOT_EMPTY, EV_USERCALLQ_NOT_FULL, Fd, WAIT_INDEFINITE, WAIT_NO,
};
use samovar_system::queue::Queue;

use super::{Refusal, UserMemory, Violation};
use crate::enclave::Running;
use pending::Pending;

/// The entries in each queue.
const LENGTH: u64 = 1024;
/// An enclave that queues calls without end must not keep a thread in the host.
const MOST_AT_ONCE: usize = 4096;
/// The ABI's `FifoDescriptor`: three words.
const DESCRIPTOR: u64 = 24;
const TENDING: Duration = Duration::from_millis(1);
/// An enclave that has ended is given this long for a peer to take more of what it wrote.
const LINGER: Duration = Duration::from_secs(5);
const WAKER: Token = Token(usize::MAX);
const NOBODY: usize = usize::MAX;

pub(crate) struct Queues {
    calls: Queue<'static, 5>,
    cancels: Queue<'static, 0>,
    returns: Queue<'static, 2>,
    pending: Mutex<Pending>,
    poll: Mutex<(Poll, mio::Events)>,
    /// Ends the leader's poll, if it is in one.
    waker: Waker,
    is_polling: AtomicBool,
    /// The enclave thread that waits for sockets, and those that wait for answers meanwhile.
    leader: AtomicUsize,
    followers: Mutex<Vec<usize>>,
    tender: OnceLock<Thread>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The usercall `async_queues`, given the addresses of its three descriptors.
pub(super) fn open(
    enclave: &Arc<Running>,
    [calls, returns, cancels]: [u64; 3],
) -> Result<(), Refusal> {
    let (memory, poll) = (&enclave.memory, Poll::new()?);
    let cancels = if cancels == 0 { memory.alloc(DESCRIPTOR, 8)?.address() } else { cancels };
    let queues = Queues {
        calls: describe(memory, calls)?,
        cancels: describe(memory, cancels)?,
        returns: describe(memory, returns)?,
        pending: Pending::new(poll.registry().try_clone()?).into(),
        waker: Waker::new(poll.registry(), WAKER)?,
        poll: (poll, mio::Events::with_capacity(1024)).into(),
        is_polling: false.into(),
        leader: NOBODY.into(),
        followers: Mutex::default(),
        tender: OnceLock::new(),
    };
    enclave.queues.set(queues).map_err(|_| Violation::SecondQueues)?;
    let tended = Arc::clone(enclave);
    thread::Builder::new()
        .name("queues".into())
        .spawn(move || tended.queues.wait().tend(&tended))?;
    Ok(())
}

/// Makes a queue, and writes its descriptor at `address`.
fn describe<const WORDS: usize>(
    memory: &UserMemory,
    address: u64,
) -> Result<Queue<'static, WORDS>, Refusal> {
    let descriptor = memory.slice(address, DESCRIPTOR)?;
    let (slots, offsets) = (memory.words(LENGTH * (WORDS as u64 + 1))?, memory.words(1)?);
    let words = [slots.as_ptr() as u64, LENGTH, offsets.as_ptr() as u64];
    descriptor.write(words.map(u64::to_le_bytes).as_flattened());
    Ok(Queue::new(slots, &offsets[0]).expect("the length is a power of two"))
}

impl Queues {
    /// Serves what is queued. Every synchronous usercall comes after that.
    #[inline]
    pub fn take_calls(&self, enclave: &Arc<Running>) {
        if !self.calls.is_empty() || !self.cancels.is_empty() {
            self.with_pending(enclave, |_| {});
        }
    }

    /// Says that a thread goes back into the enclave, where it may queue calls.
    #[inline]
    pub fn entering(&self) {
        self.tender.get().inspect(|it| it.unpark());
    }

    /// Ends the reads of a descriptor that is closed. Its writes are finished first.
    pub fn closed(&self, enclave: &Arc<Running>, fd: Fd) {
        self.with_pending(enclave, |pending| pending.closed(fd));
    }

    /// Puts off the end of a socket's writing until its writes are done, if any are not.
    pub fn defer_shutdown(&self, enclave: &Arc<Running>, fd: Fd) -> bool {
        self.with_pending(enclave, |pending| pending.defer_shutdown(fd))
    }

    /// Says that `thread` was sent an event.
    pub fn sent(&self, thread: usize) {
        if self.leader.load(SeqCst) == thread {
            // It fails only if the counter is full, and then the leader wakes anyway.
            let _ = self.waker.wake();
        }
    }

    /// Whether no call is left that could be answered.
    pub fn is_idle(&self) -> bool {
        self.calls.is_empty() && self.returns.is_empty() && lock(&self.pending).is_idle()
    }

    /// The usercall `wait`.
    pub fn wait(
        &self,
        enclave: &Arc<Running>,
        thread: usize,
        mask: u64,
        timeout: u64,
    ) -> io::Result<u64> {
        let events = &enclave.events[thread];
        // Both queues have just been emptied.
        if let Some(event) =
            [EV_USERCALLQ_NOT_FULL, EV_CANCELQ_NOT_FULL].into_iter().find(|it| mask & it != 0)
        {
            return Ok(event);
        }
        if mask & EV_RETURNQ_NOT_EMPTY == 0 {
            return events.wait(mask, timeout);
        }
        let deadline = Instant::now()
            .checked_add(Duration::from_nanos(timeout))
            .filter(|_| timeout != WAIT_INDEFINITE);
        let left = || deadline.map(|it| it.saturating_duration_since(Instant::now()));
        let mut followers = lock(&self.followers);
        if self.leader.compare_exchange(NOBODY, thread, SeqCst, SeqCst).is_err() {
            followers.push(thread);
            drop(followers);
            let outcome = if self.returns.is_empty() {
                events.wait(mask, timeout)
            } else {
                Ok(EV_RETURNQ_NOT_EMPTY)
            };
            lock(&self.followers).retain(|it| *it != thread);
            return outcome;
        }
        drop(followers);
        let outcome = loop {
            // Sockets are looked at even if there is an answer already, to make the batch large.
            self.turn(enclave, || if events.has(mask) { Some(Duration::ZERO) } else { left() });
            match events.wait(mask, WAIT_NO) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => break outcome,
            }
            if !self.returns.is_empty() {
                break Ok(EV_RETURNQ_NOT_EMPTY);
            } else if left() == Some(Duration::ZERO) {
                break Err(if timeout == WAIT_NO {
                    ErrorKind::WouldBlock
                } else {
                    ErrorKind::TimedOut
                }
                .into());
            }
        };
        // The others wait again, and one of them leads.
        let mut followers = lock(&self.followers);
        self.leader.store(NOBODY, SeqCst);
        followers
            .drain(..)
            .try_for_each(|it| enclave.events[it].send(EV_RETURNQ_NOT_EMPTY))
            .and(outcome)
    }

    /// Finishes the writes of an enclave that has ended, as a kernel does those of a process.
    pub fn finish(&self, enclave: &Arc<Running>) {
        let (mut left, mut since) = (usize::MAX, Instant::now());
        while left > 0 && since.elapsed() < LINGER {
            let now = self.with_pending(enclave, Pending::try_all_writes);
            if now < left {
                (left, since) = (now, Instant::now());
            } else {
                thread::sleep(TENDING);
            }
        }
        if left > 0 {
            self.with_pending(enclave, Pending::abandon_all);
            crate::warn(format_args!(
                "{left} bytes that the enclave wrote were dropped at its end, as a peer had stopped reading"
            ));
        }
    }

    /// Waits up to `timeout` for sockets, and serves those that are ready. The timeout is chosen
    /// under the lock, as until then the tender's poll may use up a wake.
    fn turn(&self, enclave: &Arc<Running>, timeout: impl Fn() -> Option<Duration>) {
        // A backlog of answers moves up when the enclave has made room.
        self.with_pending(enclave, |_| {});
        let (poll, events) = &mut *lock(&self.poll);
        self.is_polling.store(true, SeqCst);
        // A signal only makes this turn a short one.
        let _ = poll
            .poll(events, if self.returns.is_empty() { timeout() } else { Some(Duration::ZERO) });
        self.is_polling.store(false, SeqCst);
        self.serve_ready(enclave, events);
    }

    fn serve_ready(&self, enclave: &Arc<Running>, events: &mio::Events) {
        self.with_pending(enclave, |pending| {
            events
                .iter()
                .filter(|it| it.token() != WAKER)
                .for_each(|it| pending.ready(enclave, it));
        });
    }

    /// Takes in the queued calls, does `work`, and passes on the answers.
    fn with_pending<T>(&self, enclave: &Arc<Running>, work: impl FnOnce(&mut Pending) -> T) -> T {
        let mut pending = lock(&self.pending);
        // A call was queued before its cancellation, so it is taken in before that is applied.
        pending
            .cancelled
            .extend(std::iter::from_fn(|| self.cancels.pop()).take(MOST_AT_ONCE).map(|it| it.0));
        for (id, call) in std::iter::from_fn(|| self.calls.pop()).take(MOST_AT_ONCE) {
            pending.start(enclave, id, call);
        }
        if self.calls.is_empty() {
            pending.apply_cancellations();
        }
        let outcome = work(&mut pending);
        let has_answered = pending.pass_answers(&self.returns);
        drop(pending);
        if has_answered && self.is_polling.load(SeqCst) {
            let _ = self.waker.wake();
        }
        outcome
    }

    fn tend(&self, enclave: &Arc<Running>) {
        self.tender.get_or_init(thread::current);
        loop {
            thread::sleep(TENDING);
            if self.leader.load(SeqCst) == NOBODY
                && let Ok(mut guard) = self.poll.try_lock()
            {
                let (poll, events) = &mut *guard;
                let _ = poll.poll(events, Some(Duration::ZERO));
                self.serve_ready(enclave, events);
            }
            self.take_calls(enclave);
            let is_served = self.leader.load(SeqCst) != NOBODY || lock(&self.pending).is_idle();
            if is_served && enclave.threads.are_all_blocked() {
                thread::park();
            }
        }
    }
}
