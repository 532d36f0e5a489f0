//! What a user is told.

use serde::{Deserialize, Serialize};

use crate::{Address, GroupId};

/// Something that the user should be told. A field `id` holds the number that
/// [`send`](crate::Account::send) returned for the text, and `written` the seconds since 1970 by
/// its writer's clock. Texts and names may hold any character.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "lowercase")]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Notice {
    /// A message arrived from the holder of the key in `from`. One from release 0.1.0 has no time.
    Received {
        from: Address,
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        written: Option<u64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        group: Option<GroupId>,
    },
    /// A file has arrived whole. [`Client::file`](crate::Client::file) returns its bytes.
    File { from: Address, id: u64, name: String, bytes: u32, written: u64, group: Option<GroupId> },
    /// This user has queued a text or a file. It goes straight to the history.
    Wrote { to: Vec<Address>, group: Option<GroupId>, id: u64, text: String, written: u64 },
    /// The user `from` has asked this one to [join](crate::Account::join) a group.
    Grouped { from: Address, group: GroupId, name: String },
    /// A contact has begun a new session, as after a restore, or as a thief of its keys would.
    Renewed { from: Address },
    /// The holder of that user's keys has said that they are not to be used any more.
    Retired { from: Address },
    /// The user `from` has asked to be a contact.
    Invited { from: Address },
    /// The user `from` is now a contact.
    Accepted { from: Address },
    /// A contact's client has the message.
    Delivered { to: Address, id: u64, text: String },
    /// The cluster has taken a message to a stranger. Whether it arrives cannot be known.
    Sent { to: Address, id: u64, text: String },
    /// No receipt came, or the cluster has no such account, and the message will not be sent again.
    /// It may yet have arrived.
    Failed { to: Address, id: u64, text: String },
    /// The mail of this many epochs has expired unread. Contacts send theirs again.
    Missed { epochs: u64 },
    /// More came from strangers than the cluster keeps, and the latest may have been dropped.
    Overflowed,
    /// Some or all mail of this many epochs was damaged on a server's disk. Contacts send theirs again.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The other user has retired its account, and is ignored.
    Retired,
}

/// A user that an account knows of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Acquaintance {
    /// The other user's address.
    pub address: Address,
    /// The name that this account has given the other user.
    pub name: Option<String>,
    /// The name that its invitation carried, which nothing vouches for.
    pub claimed_name: Option<String>,
    /// The relation between the two users.
    pub relation: Relation,
    /// The numbers of the texts to the other user that are not yet delivered.
    pub pending: Vec<u64>,
    /// The numbers of those that have yet to go whole for the first time.
    pub unsent: Vec<u64>,
    /// Whether anything at all has yet to go to the other user for the first time.
    pub has_unsent: bool,
    /// Whether this account has a token for the other user's mailbox. The token may have expired.
    pub has_token: bool,
}
