//! All that differs between back ends: how pages are loaded, how a thread enters, and who signs a
//! quote.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use samovar_image::{Image, XFRM_AVX};
use samovar_quoting::Quoter;

use crate::{Error, sgx, sim};

/// Where an image runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// In this process's ordinary memory. It protects nothing.
    Sim,
    /// On `/dev/sgx_enclave`.
    Sgx,
}

impl Backend {
    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sim => "sim",
            Self::Sgx => "sgx",
        }
    }

    /// Whether this machine, and this user, can use it.
    pub fn check_available(self) -> Result<(), Error> {
        match self {
            Self::Sim => Ok(()),
            Self::Sgx => sgx::check_available(),
        }
    }

    /// Refuses an enclave that commits more than there is. Enclave memory is no part of the ordinary
    /// memory, which takes only what is paged out of it.
    pub fn check_memory(self, needed: u64) -> Result<(), Error> {
        let apart =
            if self == Self::Sgx { crate::cpu::enclave_memory(crate::cpu::cpuid) } else { 0 };
        crate::check_memory(needed.saturating_sub(apart))
    }

    /// Loads the pages, for the rest of the process's life.
    pub fn load(self, image: &Image) -> Result<Box<dyn Platform>, Error> {
        // Libraries carry AVX-512 code that an enclave never runs, so that alone is no reason to
        // refuse. It faults if it does run, as everything does on hardware.
        match image.check_instructions_allowed() {
            Err(refusal) if self == Self::Sim && !image.signature().allows(XFRM_AVX) => {
                return Err(refusal.into());
            }
            Err(doubt) => crate::warn(format_args!("{doubt}")),
            Ok(()) => {}
        }
        image.signature().check_launchable()?;
        crate::cpu::check_image(image)?;
        Ok(match self {
            Self::Sim => Box::new(sim::Simulator::load(image)?),
            Self::Sgx => Box::new(sgx::Hardware::load(image)?),
        })
    }
}

impl FromStr for Backend {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        [Self::Sim, Self::Sgx]
            .into_iter()
            .find(|it| it.name() == name)
            .ok_or("an image runs on `sim` or `sgx`")
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A loaded enclave.
pub trait Platform: Send + Sync {
    /// The address of its first page.
    fn base(&self) -> u64;

    /// The calling thread's way in through the TCS of the image's thread number `thread`.
    fn gate(&self, thread: usize) -> Result<Box<dyn Gate + '_>, Error>;

    /// Who turns its reports into quotes.
    fn quoter(&self) -> Box<dyn Quoter>;

    /// Whether the enclave may run RDTSC.
    fn allows_rdtsc(&self) -> bool;

    /// Whether the host can interrupt its threads and see their registers: in the simulator.
    fn is_transparent(&self) -> bool {
        false
    }

    /// The word at an offset in the enclave's data, where a host can see it: in the simulator.
    fn peek(&self, _offset: u64) -> Option<u64> {
        None
    }

    /// The offsets from the first word of `range` that is not zero to the last, in the same case.
    fn written(&self, _range: Range<u64>) -> Option<Range<u64>> {
        None
    }
}

/// One host thread's way into one TCS.
pub trait Gate {
    /// EENTER: runs the enclave until it exits or faults.
    fn enter(
        &mut self,
        registers: Registers,
        panics: &mut dyn PanicSink,
    ) -> Result<Registers, Fault>;
}

/// Where a debug image reports its panics.
pub trait PanicSink {
    /// The address of the buffer for the message, which goes in `r10`.
    fn address(&self) -> u64;

    /// The enclave is about to write there, and its stack has not yet unwound. Only the simulator
    /// can tell.
    fn about_to_write(&mut self, _place: Position) {}
}

/// A bare address.
impl PanicSink for u64 {
    fn address(&self) -> u64 {
        *self
    }
}

/// `rdi`, `rsi`, `rdx`, `r8` and `r9`: all that the ABI passes either way.
pub type Registers = [u64; 5];

/// An exception in the enclave, which ends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What happened.
    pub kind: FaultKind,
    /// Where. Hardware hides this.
    pub place: Option<Position>,
}

/// The kinds of exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// EENTER was refused, as when another thread is inside through the same TCS.
    BusyTcs,
    /// A page fault. Hardware rounds the address down to its page.
    Memory {
        /// The address.
        address: u64,
        /// The x86 error code.
        code: u64,
    },
    /// An instruction that is invalid, or not allowed in an enclave.
    Instruction,
    /// Another x86 exception, by its vector.
    Exception(u64),
}

/// The registers that say where a thread is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the manual's names")]
pub struct Position {
    pub rip: u64,
    pub rsp: u64,
    pub rbp: u64,
}

impl FaultKind {
    pub(crate) fn of_exception(vector: u64, code: u64, address: u64) -> Self {
        const INVALID_OPCODE: u64 = 6;
        const PAGE_FAULT: u64 = 14;
        match vector {
            INVALID_OPCODE => Self::Instruction,
            PAGE_FAULT => Self::Memory { address, code },
            _ => Self::Exception(vector),
        }
    }
}
