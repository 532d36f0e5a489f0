//! Taking one thread's excerpts.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::PoisonError;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use samovar_abi::timing::{BEGIN, END};
use samovar_abi::usercall::Usercall;
use samovar_image::Image;
use samovar_image::code::{GeneralRegisters, Mnemonic, Operation};

use super::{Excerpt, Step, Writer};
use crate::Position;
use crate::enclave::Running;
use crate::os::Stopwatch;
use crate::sim::{Leaves, Next, Probe, Repeated};

/// The most instructions in an excerpt: several times what a CPU has in flight. Each is a signal,
/// and takes some microseconds.
const LENGTH: usize = 1200;

/// An excerpt ends at a repeated instruction that moves more than this.
const LONGEST_MOVE: u64 = 4096;

/// The processor time between the first excerpts.
const FIRST_INTERVAL_NANOSECONDS: u64 = 1_500_000;

/// The interval doubles after each so many, so that a long run takes few more than a short one.
const EXCERPTS_PER_DOUBLING: u64 = 32;

pub(crate) struct Stepper<'a> {
    writer: &'a Writer,
    image: &'a Image,
    base: u64,
    stopwatch: Stopwatch,
    counts: AtomicBool,
    /// The time in the enclave that no excerpt stands for yet.
    uncovered: Cell<u64>,
    excerpt: RefCell<Excerpt>,
    decoded: RefCell<HashMap<u64, Option<Operation>>>,
}

impl<'a> Stepper<'a> {
    /// `None` unless excerpts are taken.
    pub fn new(enclave: &'a Running) -> Option<Self> {
        enclave.excerpts.as_ref().map(|writer| Self {
            writer,
            image: &enclave.image,
            base: enclave.platform.base(),
            stopwatch: Stopwatch::start(),
            counts: AtomicBool::new(!writer.only_batches),
            uncovered: Cell::new(0),
            excerpt: RefCell::default(),
            decoded: RefCell::default(),
        })
    }

    /// The thread left, with this usercall if any.
    pub fn left(&self, usercall: Option<Usercall>, [first, ..]: [u64; 4]) {
        let (writer, leaves) = (self.writer, Leaves::take());
        if self.counts.load(Relaxed) {
            let parks = usercall == Some(Usercall::Wait) && first != 0;
            writer.exits.fetch_add(1, Relaxed);
            writer.handovers.fetch_add((parks || usercall == Some(Usercall::Send)).into(), Relaxed);
            if leaves != Leaves::default() {
                *writer.leaves.lock().unwrap_or_else(PoisonError::into_inner) += leaves;
            }
        }
        let is_call = usercall == Some(Usercall::Call);
        if writer.only_batches && is_call && [BEGIN, END].iter().any(|it| first == u64::from(it.0))
        {
            self.counts.store(first == u64::from(BEGIN.0), Relaxed);
        }
    }

    /// Adds the instruction at `rip` to the excerpt. `None` means that the excerpt ends.
    fn note(&self, rip: u64, registers: &GeneralRegisters) -> Option<Next> {
        let code = self.image.layout().bytes_from(rip.checked_sub(self.base)?)?;
        let mut decoded = self.decoded.borrow_mut();
        let operation =
            decoded.entry(rip).or_insert_with(|| Operation::decode(code, rip)).as_ref()?;
        // PUSHF would show the enclave the trap flag, and ENCLU is not run by the CPU.
        let mnemonic = operation.instruction.mnemonic();
        if matches!(mnemonic, Mnemonic::Pushf | Mnemonic::Pushfq | Mnemonic::Enclu) {
            return None;
        }
        let mut excerpt = self.excerpt.borrow_mut();
        excerpt.code.entry(rip).or_insert_with(|| code[..operation.instruction.len()].into());
        excerpt.steps.push(Step { at: rip, addresses: operation.addresses(registers) });
        let next = match operation.bytes_left(registers) {
            None => Next::Step,
            Some(..=LONGEST_MOVE) => {
                Next::Repeat(repeated(operation)?, operation.instruction.len())
            }
            Some(_) => {
                excerpt.ends_in_long_move = true;
                return None;
            }
        };
        (excerpt.steps.len() < LENGTH).then_some(next)
    }
}

fn repeated(Operation { instruction, .. }: &Operation) -> Option<Repeated> {
    // Any further prefix would change the size of its addresses, or their segment.
    Some(match (instruction.mnemonic(), instruction.len()) {
        (Mnemonic::Movsb, 2) => Repeated::MoveBytes,
        (Mnemonic::Movsq, 3) => Repeated::MoveWords,
        (Mnemonic::Stosb, 2) => Repeated::StoreBytes,
        (Mnemonic::Stosq, 3) => Repeated::StoreWords,
        _ => return None,
    })
}

impl Probe for Stepper<'_> {
    fn in_host(&self) {
        let nanoseconds = self.stopwatch.lap();
        if self.counts.load(Relaxed) {
            self.writer.in_host.fetch_add(nanoseconds, Relaxed);
        }
    }

    fn inside(&self, _: Position) -> bool {
        let nanoseconds = self.stopwatch.lap();
        if !self.counts.load(Relaxed) {
            return false;
        }
        self.writer.inside.fetch_add(nanoseconds, Relaxed);
        self.uncovered.set(self.uncovered.get() + nanoseconds);
        let doublings = (self.writer.taken.load(Relaxed) / EXCERPTS_PER_DOUBLING).min(32);
        self.uncovered.get() >= FIRST_INTERVAL_NANOSECONDS << doublings
    }

    fn step(&self, rip: u64, registers: &GeneralRegisters) -> Next {
        if let Some(next) = self.note(rip, registers) {
            return next;
        }
        self.writer.taken.fetch_add(1, Relaxed);
        let excerpt = Excerpt { weight: self.uncovered.take(), ..self.excerpt.take() };
        // A disk that is full now is reported when the enclave ends.
        let _ = self.writer.append(Some(excerpt));
        self.stopwatch.lap();
        Next::Run
    }
}
