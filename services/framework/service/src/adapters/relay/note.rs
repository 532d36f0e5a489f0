//! What a relay and a server tell each other about one connection. Each note is a frame:
//!
//! ```text
//! tag (1) | the relay's name for the connection (8, little-endian) | bytes
//! ```

use crate::{Connection, Outbox, Standing};

const HEAD: usize = 9;
const MOST_BYTES: usize = 32 << 10;
pub(super) const LONGEST: usize = HEAD + MOST_BYTES;

const STANDINGS: [Standing; 4] =
    [Standing::Handshake, Standing::Client, Standing::Peer, Standing::Bulk];

#[derive(Clone, Copy)]
pub(super) enum Note<'a> {
    /// From the relay every few seconds, and back.
    Heartbeat,
    /// From the relay.
    Open,
    /// Either way.
    Data(&'a [u8]),
    /// Either way.
    Close,
    /// The server asks, and the relay answers with the same.
    Drain,
    /// From the server.
    Treat(Standing),
}

impl<'a> Note<'a> {
    pub fn read(frame: &'a [u8]) -> Option<(Connection, Self)> {
        let (tag, rest) = frame.split_first()?;
        let (name, bytes) = rest.split_first_chunk()?;
        let note = match (tag, bytes) {
            (0, []) => Self::Heartbeat,
            (1, []) => Self::Open,
            (2, [_, ..]) => Self::Data(bytes),
            (3, []) => Self::Close,
            (4, []) => Self::Drain,
            (5, [standing]) => Self::Treat(*STANDINGS.get(usize::from(*standing))?),
            _ => return None,
        };
        Some((Connection(u64::from_le_bytes(*name)), note))
    }

    /// Sends it as whole frames, past the adapter that splits those that arrive.
    pub fn send(self, trunk: Connection, about: Connection, out: &mut Outbox) {
        let mut frame = |tag: u8, bytes: &[u8]| {
            let mut head = [tag; 4 + HEAD];
            head[..4].copy_from_slice(&(HEAD + bytes.len()).to_le_bytes()[..4]);
            head[5..].copy_from_slice(&about.0.to_le_bytes());
            out.send(trunk, &head);
            out.send(trunk, bytes);
        };
        match self {
            Self::Heartbeat => frame(0, &[]),
            Self::Open => frame(1, &[]),
            Self::Data(bytes) => bytes.chunks(MOST_BYTES).for_each(|part| frame(2, part)),
            Self::Close => frame(3, &[]),
            Self::Drain => frame(4, &[]),
            Self::Treat(standing) => frame(5, &[standing as u8]),
        }
    }
}
