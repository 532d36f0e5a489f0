//! An account's upload and its mailbox.
//!
//! Nothing counts as sent until the same epoch's mailbox answers the upload's request. So after a
//! late upload or an aborted epoch, the next upload carries the same again.

use samovar_messaging_protocol::data::Mail;
use samovar_messaging_protocol::routing::{
    GrantReply, GrantRequest, Mailbox, Shape, Token, Upload,
};
use samovar_messaging_protocol::{Directory, SessionId};

use super::cell::{Cell, Position};
use super::{Account, Notice, Peer, Relation, TEXT, TOKEN};
use crate::{Address, Error};

/// What is asked when there is nothing to ask, for the sake of the answer.
const PROBE: GrantRequest = GrantRequest::Show { slot: 0 };

/// A message fails after waiting for as many epochs as the cluster keeps mail, but at least these.
const LEAST_PATIENCE: u32 = 16;

pub(super) struct Draft {
    session: SessionId,
    epoch: u64,
    request: Option<GrantRequest>,
    /// Each peer with a cell, the end of its fragments if it has any, and its receipt.
    cells: Vec<(Address, Option<Position>, Option<Position>)>,
}

impl Peer {
    /// If a token brings no receipt, it may have been revoked, so the channels then take turns.
    fn usable_token(&self, session: SessionId, epoch: u64) -> Option<Token> {
        let (_, bytes) = self.token.as_ref().filter(|(own, _)| *own == session)?;
        let token = Token::from_bytes(bytes[..].try_into().ok()?);
        let is_trusted =
            [self.outgoing.resendings, self.repeats].iter().all(|it| *it < 2 || it % 2 == 1);
        ((token.first()..=token.last()).contains(&epoch) && is_trusted).then_some(token)
    }
}

impl Account {
    /// Takes in what a login says of the cluster, and returns the epoch from which to fetch mail.
    pub fn resume(&mut self, oldest: u64, next: u64, directory: Directory) -> u64 {
        self.directory = directory;
        if self.next_epoch > next {
            self.unread.push(Notice::Rewound { epochs: self.next_epoch - next });
        } else if self.next_epoch < oldest {
            self.unread.push(Notice::Missed { epochs: oldest - self.next_epoch });
        }
        self.next_epoch = self.next_epoch.max(oldest).min(next);
        self.next_epoch
    }

    /// Returns the plaintext of this epoch's upload. Recipients take turns, and each gets at most
    /// one cell of the upload.
    pub fn upload(
        &mut self,
        shape: &Shape,
        session: SessionId,
        epoch: u64,
    ) -> Result<Vec<u8>, Error> {
        Self::check(shape)?;
        let contacts = self.peers.iter().filter(|(_, peer)| peer.relation() == Relation::Contact);
        contacts.for_each(|(address, _)| self.slots.offer(*address, shape, epoch));
        let request = self.slots.request(shape, session, epoch);
        let mut draft = Draft { session, epoch, request, cells: Vec::new() };
        let mut bytes = vec![0; shape.upload_len()];
        let mut upload = Upload::new(shape, &mut bytes).map_err(Error::usage)?;
        upload.request(request.unwrap_or(PROBE));

        let mut peers: Vec<_> = self.peers.iter().collect();
        peers.sort_by_key(|(_, peer)| peer.last_turn);
        let (mut tokens, mut ids) = (shape.token().send, shape.id().send);
        for (address, peer) in peers {
            let token =
                peer.usable_token(session, epoch).filter(|it| it.recipient() == address.user);
            let left = if token.is_some() { &mut tokens } else { &mut ids };
            let len = shape.message_bytes() - if token.is_some() { 0 } else { Address::LEN };
            let (fragments, end) = peer.outgoing.fragments(Cell::room(len));
            if *left == 0 || fragments.is_empty() && !peer.is_owed_a_receipt {
                continue;
            }
            *left -= 1;
            let receipt = peer.is_welcome.then(|| peer.incoming.receipt());
            draft.cells.push((*address, (!fragments.is_empty()).then_some(end), receipt));
            let cell = Cell { receipt, floor: peer.outgoing.floor(), fragments };
            let body = self.keys.seal(&self.address, address, &cell, len);
            let added = match token {
                Some(token) => upload.send_token(&token, &body),
                // Whoever has that number now must not learn that it is written to. All else goes
                // on as for one who is offline, or the difference would tell the same.
                None if !self.directory.has(shape, address.user, address.tag) => Ok(()),
                None => {
                    let body = [self.address.to_bytes(), body].concat();
                    upload.send_id(address.user, address.tag, u8::MAX, &body)
                }
            };
            added.map_err(Error::usage)?;
        }
        self.draft = Some(draft);
        Ok(bytes)
    }

    /// Processes a mailbox's plaintext, and returns whether this account's upload was in that
    /// epoch. A mailbox from an epoch that the account has already processed is ignored. Pass the
    /// manifest's `keep_epochs`.
    pub fn receive(
        &mut self,
        shape: &Shape,
        keep_epochs: u32,
        mail: &Mail,
        mailbox: &[u8],
    ) -> Result<bool, Error> {
        let mailbox = Mailbox::new(shape, mailbox).map_err(Error::usage)?;
        if mail.epoch < self.next_epoch {
            return Ok(false);
        }
        self.next_epoch = mail.epoch.saturating_add(1);
        match self.unread.last_mut() {
            _ if !mailbox.is_lost() => {}
            Some(Notice::Damaged { epochs }) => *epochs += 1,
            _ => self.unread.push(Notice::Damaged { epochs: 1 }),
        }
        let reply = mailbox.reply();
        let draft = self
            .draft
            .take_if(|it| it.epoch == mail.epoch)
            .filter(|_| reply != GrantReply::Nothing);
        let was_in = draft.map(|draft| self.on_routed(shape, draft, reply)).is_some();

        let by_token = mailbox
            .token_slots()
            .enumerate()
            .filter_map(|(slot, body)| Some((self.slots.holder(slot), body?)));
        let by_id = mailbox.id_slots().flatten().filter_map(|body| {
            let (from, body) = body.split_at_checked(Address::LEN)?;
            Some((Some(Address::from_bytes(from)?), body))
        });
        for (from, body) in by_token.chain(by_id).collect::<Vec<_>>() {
            // Anyone can put a body in a mailbox, so the time that it takes must not show whether
            // its sender is listened to, or whether its slot has a holder.
            let cell = self.keys.open(&from.unwrap_or(self.address), &self.address, body);
            if let Some((from, cell)) = from.filter(|it| self.listens_to(it)).zip(cell) {
                self.on_cell(from, cell);
                self.forget_strangers();
            }
        }
        if was_in {
            self.tick(keep_epochs.max(LEAST_PATIENCE));
        }
        Ok(was_in)
    }

    fn on_routed(&mut self, shape: &Shape, draft: Draft, reply: GrantReply) {
        self.turn += 1;
        for (to, end, receipt) in draft.cells {
            let peer = self.peers.entry(to).or_default();
            peer.last_turn = self.turn;
            peer.is_owed_a_receipt &= receipt != Some(peer.incoming.receipt());
            end.into_iter().for_each(|end| peer.outgoing.on_sent(end));
            if !peer.is_welcome {
                let sent = peer.outgoing.take_sent();
                let exists = self.directory.has(shape, to.user, to.tag);
                self.report(sent, |id, text| {
                    if exists {
                        Notice::Sent { to, id, text }
                    } else {
                        Notice::Failed { to, id, text }
                    }
                });
            }
        }
        if let Some((to, token)) =
            draft.request.and_then(|it| self.slots.on_reply(it, reply, draft.session))
        {
            let content = [&[TOKEN][..], &draft.session.0, token.as_bytes()].concat();
            self.peers.entry(to).or_default().outgoing.push(None, content);
        }
    }

    fn on_cell(&mut self, from: Address, cell: Cell) {
        let peer = self.peers.entry(from).or_default();
        let (before, receipt, has_fragments) =
            (peer.relation(), peer.incoming.receipt(), !cell.fragments.is_empty());
        peer.last_heard = self.next_epoch;
        peer.is_welcoming |= cell.receipt.is_some();
        peer.is_owed_a_receipt |= peer.is_welcome && has_fragments;
        match peer.relation() {
            now if now == before => {}
            Relation::Contact => self.unread.push(Notice::Accepted { from }),
            _ => self.unread.push(Notice::Invited { from }),
        }
        for message in peer.incoming.receive(cell.floor, cell.fragments) {
            match message.split_first() {
                Some((&TEXT, text)) => {
                    self.unread.push(Notice::Received {
                        from,
                        text: String::from_utf8_lossy(text).into(),
                    });
                }
                Some((&TOKEN, rest)) if rest.len() == 16 + Token::LEN => {
                    peer.token =
                        rest.split_first_chunk().map(|(id, token)| (SessionId(*id), token.into()));
                }
                // An invitation says nothing that its receipt has not, and is there to be resent.
                _ => {}
            }
        }
        if has_fragments {
            peer.repeats =
                if peer.incoming.receipt() == receipt { peer.repeats.saturating_add(1) } else { 0 };
        }
        let delivered = cell.receipt.map(|it| peer.outgoing.on_receipt(it)).unwrap_or_default();
        self.report(delivered, |id, text| Notice::Delivered { to: from, id, text });
    }

    fn tick(&mut self, patience: u32) {
        let failed = self.peers.iter_mut().map(|(to, peer)| (*to, peer.outgoing.tick(patience)));
        for (to, failed) in failed.collect::<Vec<_>>() {
            if failed.iter().any(|it| it.content[0] == TOKEN) {
                self.slots.give_again(to);
            }
            self.report(failed, |id, text| Notice::Failed { to, id, text });
        }
    }
}
