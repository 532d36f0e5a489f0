//! The addressing modes.

use crate::alu::Width;
use crate::{Fault, Machine};

pub(crate) const PC: usize = 0;
pub(crate) const SP: usize = 1;
pub(crate) const SR: usize = 2;
const CONSTANTS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operand {
    Register(usize),
    Memory(u16),
    Constant(u16),
}

/// The rows of the manual's tables of cycles.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Register,
    Indirect,
    Increment,
    Immediate,
    Indexed,
}

impl Machine {
    /// The next word of the instruction.
    pub(crate) fn fetch(&mut self) -> Result<u16, Fault> {
        let address = self.registers[PC];
        self.registers[PC] = address.wrapping_add(2);
        self.read(address, Width::Word)
    }

    pub(crate) fn source(
        &mut self,
        register: usize,
        mode: u16,
        width: Width,
    ) -> Result<(Operand, Mode), Fault> {
        let address = self.registers[register];
        Ok(match (register, mode) {
            (CONSTANTS, _) => {
                (Operand::Constant([0, 1, 2, 0xffff][usize::from(mode)]), Mode::Register)
            }
            (SR, 2 | 3) => (Operand::Constant(1 << mode), Mode::Register),
            (_, 0) => (Operand::Register(register), Mode::Register),
            (_, 1) => (self.indexed(register)?, Mode::Indexed),
            (_, 2) => (Operand::Memory(address), Mode::Indirect),
            (PC, _) => (Operand::Constant(self.fetch()?), Mode::Immediate),
            _ => {
                let step = if width == Width::Byte && register != SP { 1 } else { 2 };
                self.registers[register] = address.wrapping_add(step);
                (Operand::Memory(address), Mode::Increment)
            }
        })
    }

    /// The program counter counts as the address of the offset, and the status register as 0.
    pub(crate) fn indexed(&mut self, register: usize) -> Result<Operand, Fault> {
        let base = if register == SR { 0 } else { self.registers[register] };
        Ok(Operand::Memory(base.wrapping_add(self.fetch()?)))
    }

    pub(crate) fn get(&mut self, operand: Operand, width: Width) -> Result<u16, Fault> {
        match operand {
            Operand::Register(register) => Ok(self.registers[register] & width.mask()),
            Operand::Constant(value) => Ok(value & width.mask()),
            Operand::Memory(address) => self.read(address, width),
        }
    }

    pub(crate) fn set(&mut self, operand: Operand, width: Width, value: u16) -> Result<(), Fault> {
        let value = value & width.mask();
        match operand {
            Operand::Register(CONSTANTS) | Operand::Constant(_) => {}
            Operand::Register(register @ (PC | SP)) => self.registers[register] = value & !1,
            Operand::Register(register) => self.registers[register] = value,
            Operand::Memory(address) => self.write(address, width, value)?,
        }
        Ok(())
    }
}
