//! What a cell that has opened does to an account.

use samovar_messaging_protocol::routing::Token;

use super::cell::Cell;
use super::message::{Body, Message};
use super::{Account, Notice, Peer, Relation, checked_name};
use crate::Address;

impl Account {
    /// Notes what any cell shows, in whichever format. One with a receipt is from a user who has
    /// invited or accepted this one.
    pub(super) fn hear(
        &mut self,
        from: Address,
        has_receipt: bool,
        has_fragments: bool,
    ) -> &mut Peer {
        let peer = self.peers.entry(from).or_default();
        let before = peer.relation();
        peer.last_heard = self.next_epoch;
        peer.is_welcoming |= has_receipt;
        peer.is_owed_a_receipt |= peer.is_welcome && has_fragments;
        match peer.relation() {
            now if now == before => {}
            Relation::Contact => self.unread.push(Notice::Accepted { from }),
            _ => self.unread.push(Notice::Invited { from }),
        }
        peer
    }

    pub(super) fn on_cell(&mut self, from: Address, Cell { receipt, sealing, fragments }: Cell) {
        let has_fragments = !fragments.is_empty();
        let was_invited =
            self.peers.get(&from).is_some_and(|it| it.relation() == Relation::Invited);
        let peer = self.hear(from, receipt.is_some(), has_fragments);
        peer.is_session_due |= was_invited && receipt.is_some();
        let position =
            |peer: &Peer| Some(peer.incoming.receipt()).map(|it| (it.newest, it.progress));
        let before = position(peer);
        fragments.into_iter().for_each(|it| peer.incoming.add(sealing, it));
        let lacks_session = peer.ratchet.has_lost_session();
        let delivered = receipt
            .filter(|_| peer.is_welcome)
            .map(|it| peer.outgoing.on_receipt(it, lacks_session));
        while let Some(peer) = self.peers.get_mut(&from)
            && let Some((chain, wire)) = peer.incoming.take_due()
        {
            match peer.ratchet.open(&self.keys, &wire).filter(|it| it.id() == chain.0) {
                Some(message) => {
                    peer.incoming.note(chain, message.body.is_offer());
                    self.on_message(from, message);
                }
                // One of the two has gone back to an older profile.
                None => peer.ask_for_session(),
            }
        }
        let peer = self.peers.entry(from).or_default();
        if has_fragments {
            peer.repeats =
                if position(peer) == before { peer.repeats.saturating_add(1) } else { 0 };
        }
        self.report(delivered.unwrap_or_default(), |id, text| Notice::Delivered {
            to: from,
            id,
            text,
        });
    }

    fn on_message(&mut self, from: Address, Message { written, body, .. }: Message) {
        let group =
            if let Body::Text { group, .. } = body { self.vouched(group, &from) } else { None };
        let (peer, mut notices) = (self.peers.entry(from).or_default(), Vec::new());
        if let Body::Hello { offer: Some(offer), .. } = body {
            peer.on_offer(offer);
        }
        if std::mem::take(&mut peer.ratchet.is_renewed)
            && !self.unread.contains(&Notice::Renewed { from })
        {
            notices.push(Notice::Renewed { from });
        }
        match body {
            Body::Text { text, .. } => {
                peer.turn_ratchet();
                notices.push(Notice::Received { from, text, written: Some(written), group });
            }
            Body::Carried { number, text } if peer.first.take(number) => {
                notices.push(Notice::Received { from, text, written: None, group: None });
            }
            // The name that the user has been shown must be the one that accepting takes.
            Body::Hello { name: Some(name), .. } if peer.claimed_name.is_none() => {
                peer.claimed_name = checked_name(&name).ok().map(String::from);
                if peer.is_welcome {
                    self.adopt_name(from);
                }
            }
            Body::Token { session, token } if token.len() == Token::LEN => {
                peer.token = Some((session, token))
            }
            Body::Group(charter) => self.on_charter(from, charter),
            Body::Part { file, offset, bytes } if peer.is_welcome => {
                self.on_part(from, written, file, offset, &bytes)
            }
            Body::Have { key, len } => self.on_have(from, key, len),
            Body::Retired => {
                (peer.is_retired, peer.incoming, peer.first) =
                    (true, Default::default(), Default::default());
                self.unread.push(Notice::Retired { from });
                // A stranger stays one that can be forgotten.
                if !peer.is_unknown() {
                    self.remove(from);
                }
            }
            _ => {}
        }
        self.unread.extend(notices);
    }
}
