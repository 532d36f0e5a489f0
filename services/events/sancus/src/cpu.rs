//! The base instructions, with the cycles that Texas Instruments' manuals give them.

use crate::alu::{CARRY, FLAGS, NEGATIVE, OVERFLOW, Outcome, Width, ZERO};
use crate::operand::{Operand, PC, SP, SR};
use crate::{Fault, Machine};

const CPU_OFF: u16 = 0x10;

/// For each mode of the source: to a register, to the program counter, and to memory.
const TWO_OPERANDS: [[u64; 3]; 5] = [[1, 2, 4], [2, 2, 5], [2, 3, 5], [2, 3, 5], [3, 3, 6]];

/// For each mode: a shift, a swap or an extension; a push; a call.
const ONE_OPERAND: [[u64; 3]; 5] = [[1, 3, 4], [3, 4, 4], [3, 5, 5], [3, 4, 5], [4, 5, 5]];

fn width(word: u16) -> Width {
    if word & 0x40 == 0 { Width::Word } else { Width::Byte }
}

impl Machine {
    /// Executes one instruction.
    pub fn step(&mut self) -> Result<(), Fault> {
        self.arrive(self.registers[PC])?;
        let (pc, word) = (self.pc, self.fetch()?);
        self.cycles += match word {
            0x1000..0x1300 => self.one_operand(word)?,
            0x1300 => self.return_from_interrupt()?,
            0x1380..=0x1388 => self.extension(word)?,
            0x2000..0x4000 => self.jump(word),
            0x4000.. => self.two_operands(word)?,
            _ => return Err(Fault::Illegal { pc, word }),
        };
        if self.registers[SP] < self.stack_guard {
            return Err(Fault::Stack { pc });
        }
        if self.registers[SR] & CPU_OFF == 0 { Ok(()) } else { Err(Fault::Halted { pc }) }
    }

    fn is_set(&self, flag: u16) -> bool {
        self.registers[SR] & flag != 0
    }

    fn flagged(&mut self, (result, flags): Outcome) -> u16 {
        self.registers[SR] = self.registers[SR] & !FLAGS | flags;
        result
    }

    fn two_operands(&mut self, word: u16) -> Result<u64, Fault> {
        let (opcode, width, carry) = (word >> 12, width(word), self.is_set(CARRY));
        let (source, mode) = self.source((word >> 8 & 15).into(), word >> 4 & 3, width)?;
        let (from, register) = (self.get(source, width)?, (word & 15).into());
        let (target, column) = match word & 0x80 {
            0 => (Operand::Register(register), usize::from(register == PC)),
            _ => (self.indexed(register)?, 2),
        };
        // A move does not read its target, which matters to a peripheral.
        let to = if opcode == 4 { 0 } else { self.get(target, width)? };
        let inverted = !from & width.mask();
        let result = match opcode {
            0x4 => from,
            0x5 => self.flagged(width.add(to, from, false)),
            0x6 => self.flagged(width.add(to, from, carry)),
            0x7 => self.flagged(width.add(to, inverted, carry)),
            0x8 | 0x9 => self.flagged(width.add(to, inverted, true)),
            0xa => self.flagged(width.add_decimal(to, from, carry)),
            0xb | 0xf => self.flagged(width.logical(to & from)),
            0xc => to & inverted,
            0xd => to | from,
            _ => self.flagged(width.exclusive_or(to, from)),
        };
        // A comparison and a test of bits keep only their flags.
        if !matches!(opcode, 0x9 | 0xb) {
            self.set(target, width, result)?;
        }
        Ok(TWO_OPERANDS[mode as usize][column])
    }

    fn one_operand(&mut self, word: u16) -> Result<u64, Fault> {
        let (opcode, width) = (word >> 7 & 7, width(word));
        if opcode % 2 == 1 && width == Width::Byte {
            return Err(Fault::Illegal { pc: self.pc, word });
        }
        let (operand, mode) = self.source((word & 15).into(), word >> 4 & 3, width)?;
        let (value, cycles) = (self.get(operand, width)?, ONE_OPERAND[mode as usize]);
        let result = match opcode {
            0 => self.flagged(width.shift_right(value, Some(self.is_set(CARRY)))),
            1 => value.swap_bytes(),
            2 => self.flagged(width.shift_right(value, None)),
            3 => self.flagged(width.logical(((value << 8).cast_signed() >> 8).cast_unsigned())),
            4 => return self.push(value, width).map(|()| cycles[1]),
            _ => {
                self.push(self.registers[PC], width)?;
                self.registers[PC] = value & !1;
                return Ok(cycles[2]);
            }
        };
        self.set(operand, width, result).map(|()| cycles[0])
    }

    fn push(&mut self, value: u16, width: Width) -> Result<(), Fault> {
        self.registers[SP] = self.registers[SP].wrapping_sub(2);
        self.write(self.registers[SP], width, value)
    }

    fn return_from_interrupt(&mut self) -> Result<u64, Fault> {
        for register in [SR, PC] {
            let value = self.read(self.registers[SP], Width::Word)?;
            self.registers[SP] = self.registers[SP].wrapping_add(2);
            self.set(Operand::Register(register), Width::Word, value)?;
        }
        Ok(5)
    }

    fn jump(&mut self, word: u16) -> u64 {
        let is_less = self.is_set(NEGATIVE) != self.is_set(OVERFLOW);
        let is_taken = match word >> 10 & 7 {
            0 => !self.is_set(ZERO),
            1 => self.is_set(ZERO),
            2 => !self.is_set(CARRY),
            3 => self.is_set(CARRY),
            4 => self.is_set(NEGATIVE),
            5 => !is_less,
            6 => is_less,
            _ => true,
        };
        let offset = (word << 6).cast_signed() >> 5;
        self.registers[PC] = self.registers[PC].wrapping_add_signed(offset * i16::from(is_taken));
        2
    }
}
