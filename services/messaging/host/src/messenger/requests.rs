//! All that a command can ask of a client, whether that is its own or the agent's.

use samovar_messaging_client::{
    Acquaintance, Address, Client, Epoch, Error, Group, GroupId, Notice, Recipient, Relation,
    Transfer,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::vetting::protects_nothing;

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Gives a [`View`].
    View,
    /// Gives the notices that have been read.
    History,
    /// Gives a [`Recipient`].
    Find(String),
    /// Gives the text's number.
    Send {
        to: Recipient,
        text: String,
    },
    /// Gives the file's number.
    SendFile {
        to: Recipient,
        name: String,
        content: Bytes,
    },
    /// Gives a received file's [`Bytes`].
    File(u64),
    /// Gives whether it was done. With `is_answer`, it is not done until an invitation has come.
    Welcome {
        who: Recipient,
        name: Option<String>,
        own_name: Option<String>,
        is_answer: bool,
    },
    Remove(Recipient),
    MakeGroup {
        name: String,
        members: Vec<Address>,
    },
    MarkRead(Vec<Notice>),
    /// Gives a backup's [`Bytes`].
    Backup,
    Retire,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Bytes(#[serde(with = "hex::serde")] pub Vec<u8>);

/// What an agent has last seen of the cluster.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Presence {
    pub epoch: Option<Epoch>,
    /// Why it is not online, if it has failed to be.
    pub trouble: Option<String>,
    /// It counts the requests that may have added to the history.
    pub changes: u64,
}

/// An account as it is now.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct View {
    pub address: Address,
    pub acquaintances: Vec<Acquaintance>,
    pub groups: Vec<Group>,
    pub transfers: Vec<Transfer>,
    pub unread: Vec<Notice>,
    pub is_simulated: bool,
    /// About how many bytes of a file go to a contact in a second.
    pub rate: f64,
    pub presence: Presence,
}

impl View {
    pub fn acquaintance(&self, address: Address) -> Option<&Acquaintance> {
        self.acquaintances.iter().find(|it| it.address == address)
    }

    pub fn group(&self, id: GroupId) -> Option<&Group> {
        self.groups.iter().find(|it| it.id == id)
    }
}

impl Request {
    pub fn changes_account(&self) -> bool {
        !matches!(self, Self::View | Self::History | Self::Find(_) | Self::File(_) | Self::Backup)
    }

    /// What it changes is on disk before it returns.
    pub fn perform(self, client: &mut Client, presence: &Presence) -> Result<Value, Error> {
        let (is_change, account) = (self.changes_account(), &mut client.account);
        let answer = match self {
            Self::View => json!(view(client, presence)),
            Self::History => json!(client.history()?),
            Self::Find(who) => json!(account.find_recipient(&who)?),
            Self::Send { to, text } => json!(account.send(to, &text)?),
            Self::SendFile { to, name, content } => json!(account.send_file(to, &name, content.0)?),
            Self::File(id) => json!(Bytes(client.file(id)?.to_vec())),
            Self::Welcome { who, name, own_name, is_answer } => {
                own_name.iter().try_for_each(|it| account.call_self(it))?;
                if !welcome(account, who, name.as_deref(), is_answer)? {
                    return Ok(json!(false));
                }
                json!(true)
            }
            Self::Remove(Recipient::User(address)) => json!(account.remove(address)),
            Self::Remove(Recipient::Group(id)) => json!(account.leave(id)),
            Self::MakeGroup { name, members } => json!(account.make_group(&name, &members)?),
            Self::MarkRead(mut shown) => {
                // An equal notice that has come meanwhile stays unread.
                json!(account.mark_read_where(|it| {
                    shown.iter().position(|one| one == it).map(|at| shown.remove(at)).is_some()
                }))
            }
            Self::Backup => json!(Bytes(client.backup()?)),
            Self::Retire => json!(account.retire()),
        };
        if is_change {
            client.save()?;
        }
        Ok(answer)
    }
}

fn welcome(
    account: &mut samovar_messaging_client::Account,
    who: Recipient,
    name: Option<&str>,
    is_answer: bool,
) -> Result<bool, Error> {
    let address = match who {
        Recipient::Group(id) if account.groups().any(|it| it.id == id) => {
            return account.join(id, name).map(|()| true);
        }
        Recipient::Group(_) => return Ok(false),
        Recipient::User(address) => address,
    };
    let relation = account.acquaintance(address).map(|it| it.relation);
    if relation != Some(Relation::Removed) {
        account.check_reachable(&address)?;
    }
    name.iter().try_for_each(|it| account.name(address, it))?;
    let is_due = !is_answer || matches!(relation, Some(Relation::Inviting | Relation::Contact));
    Ok(is_due.then(|| account.welcome(address)).is_some())
}

fn view(client: &Client, presence: &Presence) -> View {
    /// What encryption and the heads of cells and parts take of each message, on average.
    const OVERHEAD: f64 = 80.0;
    let (account, manifest) = (&client.account, client.manifest());
    let bytes = manifest.shape().map_or(0.0, |it| it.message_bytes() as f64);
    View {
        address: account.address(),
        acquaintances: account.acquaintances().collect(),
        groups: account.groups().collect(),
        transfers: account.transfers().collect(),
        unread: account.unread().into(),
        is_simulated: protects_nothing(manifest),
        rate: (bytes - OVERHEAD).max(1.0) / manifest.epoch().as_secs_f64(),
        presence: presence.clone(),
    }
}
