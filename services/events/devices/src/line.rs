//! What goes over the line between a node and its board; see `message.h`.

use samovar_events_protocol::decode;
use samovar_events_protocol::device::Kind;

use crate::SLOTS;

/// One message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// What it is.
    pub kind: Kind,
    /// The module that it is for, or from.
    pub slot: u8,
    /// What it holds.
    pub bytes: Vec<u8>,
}

/// Splits what a board sends into messages.
#[derive(Default)]
pub(crate) struct Reader(Vec<u8>);

impl Reader {
    /// Takes more bytes, and gives the messages that are whole. It drops those of no known kind.
    pub fn read(&mut self, more: &[u8]) -> Vec<Message> {
        self.0.extend_from_slice(more);
        let (mut messages, mut unread) = (Vec::new(), &self.0[..]);
        while let Some(((head, len), rest)) = decode::<(u8, usize)>(unread)
            && let Some((bytes, rest)) = rest.split_at_checked(len)
        {
            let message = |kind| Message { kind, slot: head % SLOTS, bytes: bytes.into() };
            messages.extend(Kind::numbered((head >> 4).into()).map(message));
            unread = rest;
        }
        self.0.drain(..self.0.len() - unread.len());
        messages
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_come_whole_however_the_bytes_are_split() {
        let mut random = fastrand::Rng::with_seed(1);
        let sent = Vec::from_iter((0..200).map(|_| Message {
            kind: Kind::numbered(random.u32(..10)).unwrap(),
            slot: random.u8(..SLOTS),
            bytes: vec![random.u8(..); [0, 1, 127, 128, 20_000][random.usize(..5)]],
        }));
        let bytes = Vec::from_iter(sent.iter().flat_map(|it| it.kind.message(it.slot, &it.bytes)));
        for size in [1, 7, 4096] {
            let mut reader = Reader::default();
            assert_eq!(Vec::from_iter(bytes.chunks(size).flat_map(|it| reader.read(it))), sent);
        }
    }
}
