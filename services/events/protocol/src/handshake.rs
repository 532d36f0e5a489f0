//! The Noise handshake by which a deployer and an instance agree on the keys of their
//! [channel](crate::manage::Channel).
//!
//! On SGX the pattern is `NN`. The deployer signs its message, and the instance quotes the hash of
//! the handshake, which is the channel binding of section 11.2 of the Noise specification. On
//! TrustZone it is `NNpsk0`, under the key that the board derives from the module's measurement.
//!
//! The channel takes the keys of Noise's `Split`, and not its transport. Each command of a
//! deployment is a new process, which must go on under the same keys with a higher counter.

use alloc::boxed::Box;
use alloc::vec::Vec;

use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::{Builder, HandshakeState, types};
use zeroize::Zeroizing;

use crate::{Key, Keys, TAG};

const PROLOGUE: &[u8] = b"samovar events handshake 2\0";

/// Each message is a public key and at most a tag.
const LONGEST_MESSAGE: usize = 32 + TAG;

/// Why a module on a board and its deployer do not have the same key, and what to do about it.
pub const OTHER_KEY: &str = "it is not the code that was built, or its node has another key; check `node_key` and `vendor_id`";

/// A function that fills its argument with secret random bytes.
pub type Random = fn(&mut [u8]);

/// What both sides have at the end.
pub struct Agreed {
    /// The keys of commands and of replies.
    pub keys: Keys,
    /// What the instance's quote must vouch for.
    pub statement: Vec<u8>,
}

/// The deployer's side, between its message and the answer.
pub struct Offer(HandshakeState);

impl Offer {
    /// Starts a handshake, and returns it with the message for the instance.
    pub fn new(module_key: Option<&Key>, random: Random) -> (Self, Vec<u8>) {
        let mut state = start(module_key, random, true);
        let message = write(&mut state);
        (Self(state), message)
    }

    /// Reads the instance's answer. Without a module's key, anyone may have written it, so the
    /// caller must still check a quote for the statement.
    pub fn finish(mut self, answer: &[u8]) -> Option<Agreed> {
        self.0.read_message(answer, &mut []).ok().map(|_| agreed(self.0))
    }
}

/// The instance's side: its answer to `offer`, unless that is damaged or is under another key.
pub fn answer(module_key: Option<&Key>, random: Random, offer: &[u8]) -> Option<(Vec<u8>, Agreed)> {
    let mut state = start(module_key, random, false);
    state.read_message(offer, &mut []).ok()?;
    Some((write(&mut state), agreed(state)))
}

/// What the deployer signs to show that an offer is its own.
pub fn signed(offer: &[u8]) -> Vec<u8> {
    [PROLOGUE, offer].concat()
}

fn start(module_key: Option<&Key>, random: Random, is_deployer: bool) -> HandshakeState {
    let shared = module_key.map(|key| key.derive::<32>(&[PROLOGUE]));
    let name = match shared {
        Some(_) => "Noise_NNpsk0_25519_AESGCM_SHA256",
        None => "Noise_NN_25519_AESGCM_SHA256",
    };
    let build = || {
        let builder = Builder::with_resolver(name.parse()?, Box::new(Resolver(random)));
        let mut builder = builder.prologue(PROLOGUE)?;
        if let Some(shared) = &shared {
            builder = builder.psk(0, shared)?;
        }
        if is_deployer { builder.build_initiator() } else { builder.build_responder() }
    };
    build().expect("snow has these patterns and algorithms")
}

fn write(state: &mut HandshakeState) -> Vec<u8> {
    let mut message = [0; LONGEST_MESSAGE];
    let len = state.write_message(&[], &mut message).expect("it is this side's turn");
    message[..len].into()
}

fn agreed(mut state: HandshakeState) -> Agreed {
    let split = Zeroizing::new(<[_; 2]>::from(state.dangerously_get_raw_split()));
    Agreed {
        keys: split.each_ref().map(|key| Key::from(core::array::from_fn(|at| key[at]))),
        statement: [PROLOGUE, state.get_handshake_hash()].concat(),
    }
}

/// Gives snow its own algorithms, and the platform's generator.
struct Resolver(Random);

impl types::Random for Resolver {
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), snow::Error> {
        self.0(bytes);
        Ok(())
    }
}

impl CryptoResolver for Resolver {
    fn resolve_rng(&self) -> Option<Box<dyn types::Random>> {
        Some(Box::new(Self(self.0)))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn types::Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn types::Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn types::Cipher>> {
        DefaultResolver.resolve_cipher(choice)
    }
}
