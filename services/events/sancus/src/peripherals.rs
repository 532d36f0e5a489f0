//! The registers below RAM. They are this board's own, and raise no interrupts.

use crate::{HERTZ, Machine, Serial};

const SERIAL: u16 = 0x180;
const SERIAL_STATUS: u16 = 0x182;
/// Milliseconds, in two words. Reading the low one holds the high one.
const CLOCK: u16 = 0x184;
const CLOCK_HIGH: u16 = 0x186;
/// Sleeps until the clock has counted so many more, or a byte has come.
const SLEEP: u16 = 0x188;
const RANDOM: u16 = 0x18a;
/// Three words of pins for a logic analyser. Writing the last records all.
const MARK: u16 = 0x18c;
const MARK_LAST: u16 = 0x190;

/// The LED's register. It is just below RAM, so that one module's data can take in both.
pub const LED: u16 = END - 2;

/// Where RAM starts.
pub(crate) const END: u16 = 0x200;

const MILLISECOND: u64 = HERTZ / 1000;

/// What a program showed the logic analyser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// When.
    pub cycle: u64,
    /// The pins.
    pub words: [u16; 3],
}

pub(crate) struct Peripherals {
    serial: Serial,
    clock_high: u16,
    pub asleep_until: Option<u64>,
    random: fn() -> [u8; 2],
    pins: [u16; 3],
    marks: Vec<Mark>,
    pub is_lit: bool,
}

impl Peripherals {
    pub fn new(random: fn() -> [u8; 2]) -> Self {
        let (serial, clock_high, asleep_until, pins, marks, is_lit) = Default::default();
        Self { serial, clock_high, asleep_until, random, pins, marks, is_lit }
    }

    pub fn read(&mut self, address: u16, now: u64) -> u16 {
        match address {
            SERIAL => self.serial.read(now).into(),
            SERIAL_STATUS => self.serial.status(now),
            CLOCK => {
                let [a, b, c, d, ..] = (now / MILLISECOND).to_le_bytes();
                self.clock_high = u16::from_le_bytes([c, d]);
                u16::from_le_bytes([a, b])
            }
            CLOCK_HIGH => self.clock_high,
            RANDOM => u16::from_le_bytes((self.random)()),
            LED => self.is_lit.into(),
            _ => 0,
        }
    }

    pub fn write(&mut self, address: u16, value: u16, now: u64) {
        match address {
            SERIAL => self.serial.write(now, value.to_le_bytes()[0]),
            SLEEP => self.asleep_until = Some((now / MILLISECOND + u64::from(value)) * MILLISECOND),
            MARK..=MARK_LAST => {
                self.pins[usize::from(address - MARK) / 2] = value;
                if address == MARK_LAST {
                    self.marks.push(Mark { cycle: now, words: self.pins });
                }
            }
            LED => self.is_lit = value & 1 != 0,
            _ => {}
        }
    }
}

impl Machine {
    /// The far end of its serial line.
    pub fn serial(&mut self) -> &mut Serial {
        &mut self.peripherals.serial
    }

    /// Whether the LED is lit.
    pub fn is_lit(&self) -> bool {
        self.peripherals.is_lit
    }

    /// The marks since this was last called.
    pub fn take_marks(&mut self) -> Vec<Mark> {
        std::mem::take(&mut self.peripherals.marks)
    }

    /// If it is asleep, the cycle at which it wakes, unless more is sent to it.
    pub fn wakes_at(&self) -> Option<u64> {
        let until = self.peripherals.asleep_until?;
        Some(self.peripherals.serial.next_input().map_or(until, |at| at.min(until)))
    }
}
