//! A serial line, in both directions. Its delay is modelled: ten bits for each byte.

use std::collections::VecDeque;

use crate::HERTZ;

/// Bits in a second, as on the original's boards.
pub const BAUD: u64 = 57_600;

const BYTE: u64 = (10 * HERTZ).div_ceil(BAUD);

/// The bytes that the device can hand over before it must wait.
const BUFFER: usize = 128;

/// Bytes, each with the cycle at which its last bit arrives.
#[derive(Default)]
struct Wire(VecDeque<(u64, u8)>);

impl Wire {
    fn put(&mut self, now: u64, byte: u8) {
        let free = self.0.back().map_or(now, |last| last.0.max(now));
        self.0.push_back((free + BYTE, byte));
    }

    fn take(&mut self, now: u64) -> Option<u8> {
        self.0.pop_front_if(|first| first.0 <= now).map(|first| first.1)
    }

    fn next_arrival(&self) -> Option<u64> {
        self.0.front().map(|first| first.0)
    }
}

/// The line. Flow control is taken to keep any byte from being lost on its way in.
#[derive(Default)]
pub struct Serial {
    inward: Wire,
    outward: Wire,
}

impl Serial {
    /// Starts to send at `cycle`, or when the line is free.
    pub fn send(&mut self, cycle: u64, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.inward.put(cycle, *byte));
    }

    /// The bytes that were sent, and that the device has not yet read.
    pub fn unread(&self) -> usize {
        self.inward.0.len()
    }

    /// What has come from the device by `cycle`.
    pub fn receive(&mut self, cycle: u64) -> Vec<u8> {
        std::iter::from_fn(|| self.outward.take(cycle)).collect()
    }

    /// When the next byte from the device will have come, if one is on its way.
    pub fn next_output(&self) -> Option<u64> {
        self.outward.next_arrival()
    }

    pub(crate) fn next_input(&self) -> Option<u64> {
        self.inward.next_arrival()
    }

    /// Bit 0: there is a byte to read. Bit 1: there is room to write one.
    pub(crate) fn status(&self, now: u64) -> u16 {
        let waiting = self.outward.0.len() - self.outward.0.partition_point(|it| it.0 <= now);
        u16::from(self.next_input().is_some_and(|at| at <= now)) | u16::from(waiting < BUFFER) << 1
    }

    pub(crate) fn read(&mut self, now: u64) -> u8 {
        self.inward.take(now).unwrap_or(0)
    }

    pub(crate) fn write(&mut self, now: u64, byte: u8) {
        if self.status(now) & 2 != 0 {
            self.outward.put(now, byte);
        }
    }
}
