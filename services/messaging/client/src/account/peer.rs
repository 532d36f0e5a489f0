//! All that an account keeps about one other user.

use samovar_messaging_protocol::SessionId;
use samovar_messaging_protocol::routing::Token;
use serde::{Deserialize, Serialize};

use super::incoming::Incoming;
use super::message::{Body, Message};
use super::outgoing::{Outgoing, Queued};
use super::ratchet::{Offer, Ratchet};
use super::{Relation, first};

const LONGEST_WAIT_FOR_SESSION: u32 = 48;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Peer {
    pub name: Option<String>,
    /// What the other calls itself.
    pub claimed_name: Option<String>,
    /// Whether this user has agreed to be a contact, and so gives receipts.
    pub is_welcome: bool,
    /// Whether the other has.
    pub is_welcoming: bool,
    pub is_removed: bool,
    pub is_retired: bool,
    /// Whether this user has ever written to the other.
    pub is_written_to: bool,
    pub is_owed_a_receipt: bool,
    /// Whether the other has accepted an offer. What is written from then on waits for that session.
    pub is_session_due: bool,
    /// The epochs since its offer got a receipt, and no session came of it.
    pub sessionless: u32,
    pub token: Option<(SessionId, Vec<u8>)>,
    pub last_turn: u64,
    /// The epoch of its last cell.
    pub last_heard: u64,
    /// How many of its cells in a row brought nothing new, as if it got no receipts.
    pub repeats: u32,
    /// That of its invitation, until that is accepted.
    pub offer: Option<Offer>,
    pub ratchet: Ratchet,
    pub outgoing: Outgoing,
    pub incoming: Incoming,
    pub first: first::Incoming,
}

impl Peer {
    pub fn relation(&self) -> Relation {
        match (self.is_welcome, self.is_welcoming) {
            _ if self.is_retired => Relation::Retired,
            _ if self.is_removed => Relation::Removed,
            (true, true) => Relation::Contact,
            (true, false) => Relation::Invited,
            (false, true) => Relation::Inviting,
            (false, false) => Relation::Stranger,
        }
    }

    pub fn queue(&mut self, number: Option<u64>, body: Body) {
        self.is_written_to = true;
        let needs_session = self.is_session_due && !body.needs_no_session();
        self.outgoing.push(number, Message::new(body), needs_session);
    }

    /// Queues an invitation, or the answer to one.
    pub fn greet(&mut self, name: Option<String>) {
        self.offer.take().into_iter().for_each(|it| self.ratchet.begin(it));
        if self.ratchet.has_lost_session() {
            self.ask_for_session();
        }
        let offer =
            (!self.ratchet.has_session() && !self.is_offering()).then(|| self.ratchet.offer());
        self.queue(None, Body::Hello { name, offer });
    }

    fn is_offering(&self) -> bool {
        self.outgoing.bodies().any(Body::is_offer)
    }

    /// Asks for a new session, ahead of all else, since what is queued may not open either.
    pub fn ask_for_session(&mut self) {
        if self.is_welcome && !self.is_offering() {
            let offer = Some(self.ratchet.offer());
            self.outgoing.push_front(Message::new(Body::Hello { name: None, offer }));
        }
    }

    pub fn on_offer(&mut self, offer: Offer) {
        if !self.is_welcome {
            self.offer = Some(offer);
            return;
        }
        self.ratchet.begin(offer);
        // What is queued may have been seen already, and would then not be opened.
        self.outgoing.drop_where(|it| matches!(it, Body::Turn));
        self.queue(None, Body::Turn);
    }

    /// One more epoch has passed. Returns the messages that have failed.
    pub fn tick(&mut self, patience: u32) -> Vec<Queued> {
        let is_waiting =
            self.ratchet.has_lost_session() || self.is_session_due && !self.ratchet.has_session();
        self.sessionless =
            if is_waiting && !self.is_offering() { self.sessionless.saturating_add(1) } else { 0 };
        if self.sessionless > LONGEST_WAIT_FOR_SESSION {
            self.ask_for_session();
        }
        self.outgoing.tick(patience)
    }

    /// Sees to it that something goes back, as only an answer brings new keys.
    pub fn turn_ratchet(&mut self) {
        if self.is_welcome && self.ratchet.has_session() && self.outgoing.unsent().next().is_none()
        {
            self.queue(None, Body::Turn);
        }
    }

    /// If a token brings no receipt, it may have been revoked, so the channels then take turns.
    pub fn usable_token(&self, session: SessionId, epoch: u64) -> Option<Token> {
        let (_, bytes) = self.token.as_ref().filter(|(own, _)| *own == session)?;
        let token = Token::from_bytes(bytes[..].try_into().ok()?);
        let is_trusted =
            [self.outgoing.probes, self.repeats].iter().all(|it| *it < 2 || it % 2 == 1);
        ((token.first()..=token.last()).contains(&epoch) && is_trusted).then_some(token)
    }
}
