//! What a user is told.

use serde::{Deserialize, Serialize};

use crate::Address;

/// Something that the user should be told. A field `id` holds the number that
/// [`send`](crate::Account::send) returned for the text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "lowercase")]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Notice {
    /// A message arrived from the holder of the key in `from`. Its text may hold any character.
    Received { from: Address, text: String },
    /// The user `from` has asked to be a contact.
    Invited { from: Address },
    /// The user `from` is now a contact.
    Accepted { from: Address },
    /// A contact's client has the message.
    Delivered { to: Address, id: u64, text: String },
    /// A message to a stranger has gone. It may be dropped, and there will be no receipt.
    Sent { to: Address, id: u64, text: String },
    /// No receipt came, or the cluster has no such account, and the message will not be sent again.
    /// It may yet have arrived.
    Failed { to: Address, id: u64, text: String },
    /// The mail of this many epochs has expired unread. Contacts send theirs again.
    Missed { epochs: u64 },
    /// The mail of this many epochs was damaged on a server's disk. Contacts send theirs again.
    Damaged { epochs: u64 },
    /// The cluster has gone back to an earlier epoch, as after a restore.
    Rewound { epochs: u64 },
}

impl Notice {
    /// Returns the number of the sent text that the notice is about, if it is about one.
    pub fn id(&self) -> Option<u64> {
        match self {
            Self::Delivered { id, .. } | Self::Sent { id, .. } | Self::Failed { id, .. } => {
                Some(*id)
            }
            _ => None,
        }
    }
}

/// The relation between this account's user and another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// Neither user has invited the other.
    Stranger,
    /// This user has invited the other.
    Invited,
    /// The other user has invited this one.
    Inviting,
    /// Both users have agreed to be contacts.
    Contact,
    /// This user has removed the other, and ignores what it sends.
    Removed,
}

/// A user that an account knows of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Acquaintance {
    /// The other user's address.
    pub address: Address,
    /// The name that this account has given the other user.
    pub name: Option<String>,
    /// The relation between the two users.
    pub relation: Relation,
    /// The numbers of the texts to the other user that are not yet delivered.
    pub pending: Vec<u64>,
    /// Whether this account has a token for the other user's mailbox. The token may have expired.
    pub has_token: bool,
}
