//! `switchless`: calls that a host thread serves through shared memory, with no exit.

use std::hint::spin_loop;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use samovar_enclave::timing::{Failure, Workload};
use samovar_enclave::{Host, HostError, Shared};

use crate::calls::Chain;
use crate::protocol::{START_WORKER, YIELD};

/// How often a side looks before it gives up the processor, as the other may be waiting for it.
const PATIENCE: u32 = 512;

/// One call at a time between one caller and one worker. It is the caller's while `turn` is even.
#[derive(Clone, Copy, Debug)]
pub struct Mailbox {
    turn: &'static AtomicU64,
    value: &'static AtomicU64,
}

impl Mailbox {
    /// Its size. Both words should be in one cache line that holds nothing else.
    pub const WORDS: usize = 2;

    /// The mailbox in `words`, which start as zeros.
    pub fn new(words: Shared) -> Result<Self, HostError> {
        match words {
            [turn, value] => Ok(Self { turn, value }),
            _ => Err(HostError::Violation),
        }
    }

    /// The worker's side: answers a call with `function`, or returns false if none comes soon.
    pub fn serve(self, function: impl FnOnce(u64) -> u64) -> bool {
        let Some(turn) = self.wait(|turn| turn % 2 == 1) else { return false };
        self.post(turn.wrapping_add(1), function(self.value.load(Relaxed)));
        true
    }

    fn post(self, turn: u64, value: u64) {
        self.value.store(value, Relaxed);
        self.turn.store(turn, Release);
    }

    fn wait(self, is_awaited: impl Fn(u64) -> bool) -> Option<u64> {
        for _ in 0..PATIENCE {
            let turn = self.turn.load(Acquire);
            if is_awaited(turn) {
                return Some(turn);
            }
            spin_loop();
        }
        None
    }
}

/// The work of `round_trip`, done by the worker.
pub(crate) struct Switchless {
    mailbox: Mailbox,
    /// Kept here, as the host can change the mailbox's.
    turn: u64,
    chain: Chain<1>,
}

impl Switchless {
    pub(crate) fn new(host: &mut dyn Host) -> Result<Self, Failure> {
        let mailbox = Mailbox::new(host.share(START_WORKER, Mailbox::WORDS)?)?;
        Ok(Self { mailbox, turn: 0, chain: Chain::default() })
    }
}

impl Workload for Switchless {
    fn run(&mut self, host: &mut dyn Host, iterations: u64) -> Result<(), Failure> {
        let Self { mailbox, turn, chain } = self;
        chain.extend(iterations, |_, value| {
            mailbox.post(*turn + 1, value);
            *turn += 2;
            while mailbox.wait(|seen| seen == *turn).is_none() {
                host.call(YIELD, 0)?;
            }
            Ok(mailbox.value.load(Relaxed))
        })
    }

    fn check(&mut self, _: &mut dyn Host) -> Result<(), Failure> {
        self.chain.check()
    }
}
