//! A message's own encryption, inside its cells.
//!
//! Contacts use Olm's double ratchet, from `vodozemac`. Until two users have a session, a message is
//! in a sealed box to its recipient's lasting key. The first byte says which: Olm's type, or [`SEALED`].

use samovar_messaging_protocol::{encode, read};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use vodozemac::olm::{self, OlmMessage, SessionConfig};
use zeroize::Zeroizing;

use super::Keys;
use super::message::Message;
use crate::Address;

const SEALED: u8 = 2;

/// Messages of an earlier session may still be on their way.
const MOST_SESSIONS: usize = 4;

/// The keys with which the other user can begin one session.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Offer {
    identity: [u8; 32],
    one_time: [u8; 32],
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ratchet {
    /// Made for this peer alone. The box around each cell says whose it is.
    own: Option<Own>,
    /// The one that was used last comes first.
    sessions: Vec<Session>,
    /// Those that were in use when another began. They only read, until the other user has gone over.
    replaced: Vec<Session>,
    /// From the first session on, no text goes in a sealed box.
    has_begun: bool,
    /// From the other's first message in a session on, none is taken from one.
    has_heard: bool,
    /// Whether a session that was in use has been replaced, and the user has yet to be told.
    pub is_renewed: bool,
}

struct Own(olm::Account);
struct Session(olm::Session);

macro_rules! stored_as_pickle {
    ($wrapper:ident, $inner:ty) => {
        impl Serialize for $wrapper {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.0.pickle().serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $wrapper {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Deserialize::deserialize(deserializer).map(|it| Self(<$inner>::from_pickle(it)))
            }
        }
    };
}
stored_as_pickle!(Own, olm::Account);
stored_as_pickle!(Session, olm::Session);

impl Ratchet {
    fn own(&mut self) -> &mut olm::Account {
        &mut self.own.get_or_insert_with(|| Own(olm::Account::new())).0
    }

    pub fn has_session(&self) -> bool {
        !self.sessions.is_empty()
    }

    pub fn has_lost_session(&self) -> bool {
        self.has_begun && !self.has_session()
    }

    pub fn has_heard(&self) -> bool {
        self.has_heard
    }

    /// Earlier offers become void, so that their secret keys do not pile up.
    pub fn offer(&mut self) -> Offer {
        self.own = None;
        let one_time = self.own().generate_one_time_keys(1).created[0].to_bytes();
        Offer { identity: self.own().curve25519_key().to_bytes(), one_time }
    }

    /// Begins a session from the other's offer.
    pub fn begin(&mut self, Offer { identity, one_time }: Offer) {
        let config = SessionConfig::version_1();
        if let Ok(session) =
            self.own().create_outbound_session(config, identity.into(), one_time.into())
        {
            self.add(session);
        }
    }

    fn add(&mut self, session: olm::Session) {
        let used: Vec<_> = self.sessions.extract_if(.., |it| it.0.has_received_message()).collect();
        if !used.is_empty() {
            (self.replaced, self.is_renewed) = (used, true);
        }
        self.sessions.insert(0, Session(session));
        self.sessions.truncate(MOST_SESSIONS);
        self.has_begun = true;
    }

    pub fn forget_keys(&mut self) {
        (self.own, self.sessions, self.replaced) = (None, Vec::new(), Vec::new());
    }

    /// Nothing, if it must wait for a session.
    pub fn seal(&mut self, to: &Address, message: &Message) -> Option<Vec<u8>> {
        let plain = Zeroizing::new(encode(message));
        if !self.has_begun || message.body.needs_no_session() {
            return Some([&[SEALED][..], &Keys::seal_anonymously(to, &plain)?].concat());
        }
        let (kind, bytes) = self.sessions.first_mut()?.0.encrypt(&*plain).ok()?.to_parts();
        Some([&[u8::try_from(kind).ok()?][..], &bytes].concat())
    }

    pub fn open(&mut self, keys: &Keys, wire: &[u8]) -> Option<Message> {
        let parse = |plain: Vec<u8>| read::<Message>(&Zeroizing::new(plain)).map(|it| it.0);
        match wire.split_first()? {
            (&SEALED, bytes) => parse(keys.unseal(bytes)?)
                .filter(|it| !self.has_heard || it.body.needs_no_session()),
            (&kind, bytes) => {
                let plain = self.decrypt(&OlmMessage::from_parts(kind.into(), bytes).ok()?)?;
                self.has_heard = true;
                parse(plain)
            }
        }
    }

    fn decrypt(&mut self, message: &OlmMessage) -> Option<Vec<u8>> {
        let mut sessions = self.sessions.iter_mut().enumerate();
        if let Some((place, plain)) =
            sessions.find_map(|(place, it)| Some((place, it.0.decrypt(message).ok()?)))
        {
            self.sessions[..=place].rotate_right(1);
            self.replaced.clear();
            return Some(plain);
        }
        if let Some(plain) = self.replaced.iter_mut().find_map(|it| it.0.decrypt(message).ok()) {
            return Some(plain);
        }
        let OlmMessage::PreKey(first) = message else { return None };
        let own = &mut self.own.as_mut()?.0;
        let made = own
            .create_inbound_session(SessionConfig::version_1(), first.identity_key(), first)
            .ok()?;
        self.add(made.session);
        self.replaced.clear();
        Some(made.plaintext)
    }
}

#[cfg(test)]
mod tests {
    use samovar_messaging_protocol::routing::UserId;

    use super::super::message::Body;
    use super::*;

    #[test]
    fn stolen_keys_open_neither_earlier_texts_nor_those_after_a_turn_each_way() {
        let keys = Keys::generate();
        let address = Address { user: UserId(0), tag: 0, key: keys.public() };
        let (mut alice, mut bob) = (Ratchet::default(), Ratchet::default());
        let unprotected = alice.seal(&address, &Message::new(Body::Turn)).unwrap();
        assert!(bob.open(&keys, &unprotected).is_some());
        alice.begin(bob.offer());
        let pass = |from: &mut Ratchet, to: &mut Ratchet| {
            let wire = from.seal(&address, &Message::new(Body::Turn)).unwrap();
            to.open(&keys, &wire).map(|_| wire).unwrap()
        };
        let earlier = [(); 2].map(|()| pass(&mut alice, &mut bob));
        let mut thief: Ratchet =
            serde_json::from_slice(&serde_json::to_vec(&bob).unwrap()).unwrap();
        assert!(earlier.iter().all(|it| thief.open(&keys, it).is_none()));
        assert!(thief.open(&keys, &pass(&mut alice, &mut bob)).is_some(), "the control");
        pass(&mut bob, &mut alice);
        assert!(thief.open(&keys, &pass(&mut alice, &mut bob)).is_none());
        assert!(bob.open(&keys, &unprotected).is_none(), "there is no way back to the sealed box");

        let mut restored = Ratchet::default();
        bob.begin(restored.offer());
        pass(&mut bob, &mut restored);
        pass(&mut restored, &mut bob);
        let replaced = alice.seal(&address, &Message::new(Body::Turn)).unwrap();
        assert!(
            bob.is_renewed && bob.open(&keys, &replaced).is_none(),
            "nor to a replaced session"
        );
    }
}
