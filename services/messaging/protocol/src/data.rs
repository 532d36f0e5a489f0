//! Frames on a server's data port. Each is one message, and then entries of a fixed length.
//!
//! Entries are authenticated, with the message before them. A message without entries is public,
//! and whoever alters it can only keep a client from its service.

use samovar_messaging_routing::Shape;
use serde::{Deserialize, Serialize};

use samovar_attest::Digest;

use crate::{Challenge, PASS, Pass, SessionId, TAG, encode};

/// Entries beyond the first may fill a frame up to this.
const FILL: usize = 16 << 10;
const LONGEST_MESSAGE: usize = 64;

/// The length of a [proof](crate::Login::prove).
pub const PROOF: usize = PASS + TAG;

/// What a client sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ToServer {
    /// To a home server, with one proof: asks to be told when uploads open.
    Watch,
    /// To a home server, with [uploads](crate::Login::seal_upload).
    Uploads {
        /// The epoch that is open.
        epoch: u64,
    },
    /// What an image of release 0.1.0, which a folder may keep, takes for `Attach`. Others refuse it.
    AttachWithoutTerms,
    /// Ends the attaching, and asks for one mailbox for each user and each epoch.
    Follow {
        /// As in `Attach`.
        since: u64,
    },
    /// With the speaker's proof: the mail of this epoch is safe with the client, and need not wait on disk.
    Received {
        /// The epoch.
        epoch: u64,
    },
    /// To a storage server, with proofs: asks for these users' mail on this connection. It must be
    /// the same each time.
    Attach {
        /// The first epoch that is wanted.
        since: u64,
        /// The user who confirms for all.
        speaker: Pass,
    },
}

impl ToServer {
    /// What the proofs after this message answer, on the connection that was given `challenge`.
    pub fn question(&self, challenge: &Challenge) -> Challenge {
        let digest = Digest::of(&[b"samovar messaging proof\0", challenge, &encode(self)]);
        std::array::from_fn(|at| digest.0[at])
    }
}

/// What a server sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ToClient {
    /// The first frame. One more byte says that proofs answer [questions](ToServer::question).
    Hello {
        /// Logins of any other are void.
        session: SessionId,
        /// What proofs on this connection answer.
        challenge: Challenge,
    },
    /// Uploads are open.
    Open {
        /// The epoch to seal them for.
        epoch: u64,
    },
    /// The server has taken the `Follow`.
    Following,
    /// With sealed mailboxes, in the order of their users' numbers.
    Mail(Mail),
}

/// What mailboxes are sealed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mail {
    /// The server uses each once in its life, so no nonce repeats, whatever its disk shows it.
    pub serial: u64,
    /// The mailboxes' epoch, or [`BACKLOG`](Self::BACKLOG).
    pub epoch: u64,
    /// How many users uploaded in it, or 0 if that is not known. For a row of a backlog, how many
    /// epochs the backlog stands for.
    pub online: u32,
    /// Whether it has just ended, and has not waited on disk.
    pub is_live: bool,
}

impl Mail {
    /// The epoch that marks a row of a [backlog](samovar_messaging_routing::Backlog). Real ones begin at 1.
    pub const BACKLOG: u64 = 0;
}

/// The length of a sealed upload.
pub fn upload_entry(shape: &Shape) -> usize {
    PASS + shape.upload_len() + TAG
}

/// The length of a sealed mailbox.
pub fn mailbox_entry(shape: &Shape) -> usize {
    shape.mailbox_len() + TAG
}

/// How many entries of this length go in a frame.
pub fn per_frame(entry: usize) -> usize {
    (FILL / entry).max(1)
}

/// The longest frame, either way.
pub fn longest_frame(shape: &Shape) -> usize {
    LONGEST_MESSAGE + FILL.max(upload_entry(shape)).max(mailbox_entry(shape))
}
