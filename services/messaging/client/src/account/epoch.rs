//! An account's upload and its mailbox.
//!
//! Nothing counts as sent until the same epoch's mailbox answers the upload's request. So after a
//! late upload or an aborted epoch, the next upload carries the same again.

use samovar_messaging_protocol::data::Mail;
use samovar_messaging_protocol::routing::{
    Backlog, GrantReply, GrantRequest, Mailbox, Shape, Upload,
};
use samovar_messaging_protocol::{Directory, SessionId};

use super::cell::{Cell, Opened, Receipt};
use super::message::Body;
use super::outgoing::Load;
use super::{Account, Notice, Relation};
use crate::{Address, Error};

/// What is asked when there is nothing to ask, for the sake of the answer.
const PROBE: GrantRequest = GrantRequest::Show { slot: 0 };

/// A message fails after waiting for as many epochs as the cluster keeps mail, but at least these.
const LEAST_PATIENCE: u32 = 16;

/// A contact's lane in a backlog keeps this many cells for probes and receipts.
const SPARE_CELLS: usize = 32;
const LEAST_WINDOW: usize = 4;

pub(super) struct Draft {
    session: SessionId,
    epoch: u64,
    request: Option<GrantRequest>,
    cells: Vec<(Address, Load, Option<Receipt>)>,
}

/// The plaintext of an upload that says nothing.
pub(crate) fn silence(shape: &Shape) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![0; shape.upload_len()];
    Upload::new(shape, &mut bytes).map_err(Error::usage)?.request(PROBE);
    Ok(bytes)
}

impl Account {
    /// Takes in what a login says of the cluster, and returns the epoch from which to fetch mail.
    pub fn resume(&mut self, oldest: u64, next: u64, directory: Directory) -> u64 {
        (self.directory, self.backlog_row) = (directory, 0);
        if self.next_epoch > next {
            self.unread.push(Notice::Rewound { epochs: self.next_epoch - next });
        } else if self.next_epoch < oldest {
            self.note_loss(Notice::Missed { epochs: oldest - self.next_epoch });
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
        self.queue_parts();
        let request = self.slots.request(shape, session, epoch);
        let mut draft = Draft { session, epoch, request, cells: Vec::new() };
        let mut bytes = vec![0; shape.upload_len()];
        let mut upload = Upload::new(shape, &mut bytes).map_err(Error::usage)?;
        upload.request(request.unwrap_or(PROBE));

        let mut peers: Vec<_> = self.peers.iter_mut().collect();
        peers.sort_by_key(|(_, peer)| peer.last_turn);
        let window = Backlog::of(shape).rows.saturating_sub(SPARE_CELLS).max(LEAST_WINDOW);
        let (mut tokens, mut ids) = (shape.token().send, shape.id().send);
        for (address, peer) in peers {
            let token =
                peer.usable_token(session, epoch).filter(|it| it.recipient() == address.user);
            let left = if token.is_some() { &mut tokens } else { &mut ids };
            let len = shape.message_bytes() - if token.is_some() { 0 } else { Address::LEN };
            if *left == 0 {
                continue;
            }
            let mut cell = Cell {
                receipt: peer.is_welcome.then(|| peer.incoming.receipt()),
                ..Cell::default()
            };
            let window = peer.is_welcome.then_some(window);
            let load = peer.outgoing.fill((&mut cell, len), window, |it| {
                (!it.needs_session || peer.ratchet.has_session())
                    .then(|| peer.ratchet.seal(address, &it.message))?
            });
            if cell.fragments.is_empty() && !peer.is_owed_a_receipt {
                continue;
            }
            *left -= 1;
            draft.cells.push((*address, load, cell.receipt));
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

    /// Forgets the last upload, as silence may have gone in its place, and would be answered too.
    pub(crate) fn discard_draft(&mut self) {
        self.draft = None;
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
        if mail.epoch == Mail::BACKLOG {
            self.on_backlog_row(shape, mail.online, &mailbox);
            return Ok(false);
        }
        if mail.epoch < self.next_epoch {
            return Ok(false);
        }
        (self.next_epoch, self.backlog_row) = (mail.epoch.saturating_add(1), 0);
        match self.unread.last_mut() {
            _ if !mailbox.is_lost() => {}
            Some(Notice::Damaged { epochs }) => *epochs += 1,
            _ => self.note_loss(Notice::Damaged { epochs: 1 }),
        }
        let reply = mailbox.reply();
        let draft = self
            .draft
            .take_if(|it| it.epoch == mail.epoch)
            .filter(|_| reply != GrantReply::Nothing);
        let was_in = draft.map(|draft| self.on_routed(shape, draft, reply)).is_some();
        self.open_cells(&mailbox);
        if was_in {
            self.tick(keep_epochs.max(LEAST_PATIENCE));
        }
        Ok(was_in)
    }

    fn on_backlog_row(&mut self, shape: &Shape, epochs: u32, mailbox: &Mailbox) {
        if mailbox.is_lost() {
            return self.note_loss(Notice::Damaged { epochs: epochs.into() });
        }
        let (backlog, slots) = (Backlog::of(shape), usize::from(shape.id().receive));
        let last = backlog.id_cells.checked_sub(1 + self.backlog_row * slots);
        self.backlog_row = (self.backlog_row + 1) % backlog.rows;
        self.open_cells(mailbox);
        if last.and_then(|it| mailbox.id_slots().nth(it)).flatten().is_some() {
            self.note_loss(Notice::Overflowed);
        }
    }

    /// A receipt has each contact send again what it misses.
    fn note_loss(&mut self, notice: Notice) {
        self.unread.push(notice);
        self.peers
            .values_mut()
            .for_each(|it| it.is_owed_a_receipt |= it.relation() == Relation::Contact);
    }

    fn open_cells(&mut self, mailbox: &Mailbox) {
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
            match from.filter(|it| self.listens_to(it)).zip(cell) {
                Some((from, Opened::Present(cell))) => self.on_cell(from, cell),
                Some((from, Opened::First(cell))) => self.on_first_cell(from, cell),
                None => continue,
            }
            self.forget_strangers();
        }
    }

    fn on_routed(&mut self, shape: &Shape, draft: Draft, reply: GrantReply) {
        self.turn += 1;
        for (to, load, receipt) in draft.cells {
            let peer = self.peers.entry(to).or_default();
            peer.last_turn = self.turn;
            peer.is_owed_a_receipt &= receipt != Some(peer.incoming.receipt());
            peer.outgoing.on_routed(load);
            if !peer.is_welcome {
                let exists = self.directory.has(shape, to.user, to.tag);
                self.unread.extend(peer.outgoing.take_sent().into_iter().map(|(id, text)| {
                    match exists {
                        true => Notice::Sent { to, id, text },
                        false => Notice::Failed { to, id, text },
                    }
                }));
            }
        }
        if let Some((to, token)) =
            draft.request.and_then(|it| self.slots.on_reply(it, reply, draft.session))
        {
            let body = Body::Token { session: draft.session, token: token.as_bytes().into() };
            self.peers.entry(to).or_default().queue(None, body);
        }
    }

    fn tick(&mut self, patience: u32) {
        let failed = self.peers.iter_mut().map(|(to, peer)| (*to, peer.tick(patience)));
        for (to, failed) in failed.collect::<Vec<_>>() {
            if failed.iter().any(|it| matches!(it.message.body, Body::Token { .. })) {
                self.slots.give_again(to);
            }
            if failed.iter().any(|it| matches!(it.message.body, Body::Part { .. })) {
                self.fail_files(to);
            }
            if failed.iter().any(|it| it.message.body.is_offer()) {
                self.peers.entry(to).or_default().ask_for_session();
            }
            self.report(failed, |id, text| Notice::Failed { to, id, text });
        }
    }
}
