//! What release 0.1.0 stored: its profiles, and its cells that still wait on a server.
//!
//! A text that was under way is sent again as [`Body::Carried`], whose ID both users can compute.
//! So it is shown once and gets its receipt, whichever of its two forms arrives first.

mod incoming;

use std::collections::{BTreeMap, VecDeque};

use samovar_messaging_protocol::SessionId;
use serde::Deserialize;

use super::message::{Body, Message};
use super::{Account, Keys, Notice, Peer, Slots};
use crate::Address;
pub(super) use incoming::Incoming;

/// The first byte of a message that is a text.
const TEXT: u8 = 0;

#[derive(Clone, Copy, Deserialize)]
struct Position {
    message: u32,
    offset: u32,
}

#[derive(Deserialize)]
pub(super) struct Cell {
    receipt: Option<Position>,
    floor: u32,
    fragments: Vec<Fragment>,
}

#[derive(Deserialize)]
struct Fragment {
    at: Position,
    total: u32,
    bytes: Vec<u8>,
}

#[derive(Deserialize)]
pub(crate) struct FirstAccount {
    keys: Keys,
    address: Address,
    peers: BTreeMap<Address, FirstPeer>,
    slots: Slots,
    unread: Vec<Notice>,
    last_id: u64,
    next_epoch: u64,
}

#[derive(Deserialize)]
struct FirstPeer {
    name: Option<String>,
    is_welcome: bool,
    is_welcoming: bool,
    is_removed: bool,
    token: Option<(SessionId, Vec<u8>)>,
    last_heard: u64,
    outgoing: Outgoing,
    incoming: Incoming,
}

#[derive(Deserialize)]
struct Outgoing {
    queue: VecDeque<Queued>,
    floor: u32,
}

#[derive(Deserialize)]
struct Queued {
    id: Option<u64>,
    #[serde(with = "hex::serde")]
    content: Vec<u8>,
}

fn carried(number: u32, content: &[u8]) -> Option<Message> {
    let text = String::from_utf8_lossy(content.strip_prefix(&[TEXT])?).into();
    Some(Message { nonce: [0; _], written: 0, body: Body::Carried { number, text } })
}

impl From<FirstAccount> for Account {
    fn from(old: FirstAccount) -> Self {
        let mut account = Self::new(old.keys, old.address.user, old.address.tag, old.next_epoch);
        (account.slots, account.unread, account.last_id) = (old.slots, old.unread, old.last_id);
        for (address, old) in old.peers {
            let FirstPeer { name, is_welcome, is_welcoming, is_removed, token, last_heard, .. } =
                old;
            let mut peer = Peer {
                name,
                is_welcome,
                is_welcoming,
                is_removed,
                token,
                last_heard,
                first: old.incoming,
                ..Peer::default()
            };
            peer.is_written_to = old.outgoing.floor > 0 || !old.outgoing.queue.is_empty();
            for (number, queued) in (old.outgoing.floor..).zip(old.outgoing.queue) {
                match carried(number, &queued.content) {
                    Some(message) => peer.outgoing.push(queued.id, message, false),
                    None => account.slots.give_again(address),
                }
            }
            if is_welcome {
                peer.greet(None);
            }
            account.peers.insert(address, peer);
        }
        account
    }
}

impl Account {
    pub(super) fn on_first_cell(&mut self, from: Address, cell: Cell) {
        if self.peers.get(&from).is_some_and(|it| it.ratchet.has_heard()) {
            return;
        }
        let peer = self.hear(from, cell.receipt.is_some(), !cell.fragments.is_empty());
        let delivered = cell.receipt.map(|it| peer.outgoing.take_carried_before(it.message));
        let due = peer.first.receive(cell.floor, cell.fragments);
        let texts: Vec<_> =
            due.iter().filter_map(|(number, content)| carried(*number, content)).collect();
        texts.iter().for_each(|it| peer.incoming.note((it.id(), super::incoming::DEEPEST), false));
        let received =
            |text: &str| Notice::Received { from, text: text.into(), written: None, group: None };
        self.unread.extend(texts.iter().filter_map(|it| it.body.text()).map(received));
        self.report(delivered.unwrap_or_default(), |id, text| Notice::Delivered {
            to: from,
            id,
            text,
        });
    }
}
