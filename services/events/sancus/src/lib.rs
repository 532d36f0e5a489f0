//! An MSP430 with Sancus's extensions, one instruction at a time. It counts cycles, and knows no
//! other clock. **It protects nothing from the computer that it runs on.**
//!
//! ```
//! let mut machine = samovar_sancus::Machine::new(&[0; 16], || [0; 2]);
//! // mov #42, r5
//! machine.program(0x8000, &[0x35, 0x40, 42, 0]);
//! machine.registers[0] = 0x8000;
//! machine.step().unwrap();
//! assert_eq!((machine.registers[5], machine.cycles()), (42, 2));
//! ```

mod alu;
mod cpu;
mod extension;
pub mod keys;
mod memory;
mod operand;
mod peripherals;
mod serial;

pub use keys::Layout;
use memory::Module;
use peripherals::Peripherals;
pub use peripherals::{LED, Mark};
use samovar_spongent::Wrap128;
pub use serial::{BAUD, Serial};

/// Cycles in a second.
pub const HERTZ: u64 = 8_000_000;

/// The protected modules that there can be at once.
pub const MODULES: usize = 4;

/// What stops the processor. Sancus's hardware would reset, or raise an interrupt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Fault {
    #[error("the code at {pc:#06x} may not read {address:#06x}")]
    Read { pc: u16, address: u16 },
    #[error("the code at {pc:#06x} may not write {address:#06x}")]
    Write { pc: u16, address: u16 },
    #[error("the code at {pc:#06x} may not jump to {address:#06x}, which is no entry point")]
    Jump { pc: u16, address: u16 },
    #[error("the code at {pc:#06x} would protect memory that is already protected")]
    Overlap { pc: u16 },
    #[error("the code at {pc:#06x} has overflowed its stack")]
    Stack { pc: u16 },
    #[error("{word:#06x}, at {pc:#06x}, is no instruction")]
    Illegal { pc: u16, word: u16 },
    #[error("the code at {pc:#06x} has stopped the processor, which no interrupt can start")]
    Halted { pc: u16 },
}

/// The processor, its memory and its peripherals.
pub struct Machine {
    /// The program counter, the stack pointer, the status register, and the rest.
    pub registers: [u16; 16],
    cycles: u64,
    /// Where the instruction that is under way starts.
    pc: u16,
    memory: Box<[u8; 1 << 16]>,
    node_key: Wrap128,
    modules: [Option<Module>; MODULES],
    /// The module that is executing.
    inside: Option<usize>,
    /// The ID of the one before it, or 0 for unprotected code.
    caller: u16,
    last_id: u16,
    stack_guard: u16,
    peripherals: Peripherals,
}

impl Machine {
    /// One with blank memory. `random` feeds its random number generator.
    pub fn new(node_key: &[u8; 16], random: fn() -> [u8; 2]) -> Self {
        Self {
            registers: [0; 16],
            cycles: 0,
            pc: 0,
            memory: Box::new([0; 1 << 16]),
            node_key: Wrap128::new(node_key),
            modules: Default::default(),
            inside: None,
            caller: 0,
            last_id: 0,
            stack_guard: 0,
            peripherals: Peripherals::new(random),
        }
    }

    /// Writes memory from outside, as a programmer does. What does not fit is dropped.
    pub fn program(&mut self, address: u16, bytes: &[u8]) {
        self.memory[address.into()..].iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
    }

    /// All of memory, seen from outside, past every rule.
    pub fn memory(&self) -> &[u8; 1 << 16] {
        &self.memory
    }

    /// Goes where the reset vector points.
    pub fn start(&mut self) {
        self.registers[0] = u16::from_le_bytes([self.memory[0xfffe], self.memory[0xffff]]) & !1;
    }

    /// The cycles so far, those asleep among them.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    /// Runs, or sleeps, until it has counted at least this many cycles.
    pub fn run_until(&mut self, cycle: u64) -> Result<(), Fault> {
        while self.cycles < cycle {
            match self.wakes_at() {
                Some(wake) if wake > self.cycles => self.cycles = wake.min(cycle),
                _ => {
                    self.peripherals.asleep_until = None;
                    self.step()?;
                }
            }
        }
        Ok(())
    }
}
