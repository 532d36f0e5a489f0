//! A sealed frame: a header, the ciphertext and a tag.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::{Sealer, Side};

/// What a frame is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The event of this number.
    Event = 0,
    /// All events below this number have been delivered.
    Ack = 1,
    /// The same, and later events have come while this one has not.
    Gap = 2,
    /// The deployer's command of this number, or the module's reply to it.
    Manage = 3,
}

/// It is the nonce and the associated data both. Each header goes with one text under one key, so
/// a frame that is sent again is the same frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// What the frame is for.
    pub purpose: Purpose,
    /// The end that sent it.
    pub from: Side,
    /// The connection.
    pub connection: u16,
    /// The number.
    pub counter: u64,
}

impl Header {
    /// Its length.
    pub const LEN: usize = 12;

    /// The header that a frame claims to have.
    pub fn of(frame: &[u8]) -> Option<Self> {
        let &[purpose, from, a, b, ref counter @ ..] = frame.first_chunk::<{ Self::LEN }>()?;
        let purposes = [Purpose::Event, Purpose::Ack, Purpose::Gap, Purpose::Manage];
        Some(Self {
            purpose: *purposes.get(usize::from(purpose))?,
            from: *[Side::From, Side::To].get(usize::from(from))?,
            connection: u16::from_be_bytes([a, b]),
            counter: u64::from_be_bytes(*counter),
        })
    }

    /// The whole frame.
    pub fn seal(self, sealer: &Sealer, text: &[u8]) -> Vec<u8> {
        let (header, mut frame) = (self.to_bytes(), self.to_bytes().to_vec());
        sealer.seal(&header, &header, text, &mut frame);
        frame
    }

    /// The text of a frame, if it was sealed with this header.
    pub fn open(self, sealer: &Sealer, frame: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let header = self.to_bytes();
        sealer.open(&header, &header, frame.strip_prefix(&header)?)
    }

    /// As a frame starts.
    pub fn to_bytes(self) -> [u8; Self::LEN] {
        let mut bytes = [0; Self::LEN];
        (bytes[0], bytes[1]) = (self.purpose as u8, self.from as u8);
        bytes[2..4].copy_from_slice(&self.connection.to_be_bytes());
        bytes[4..].copy_from_slice(&self.counter.to_be_bytes());
        bytes
    }
}
