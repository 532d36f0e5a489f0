//! What a user calls others, and how a name is found again.

use super::{Account, GroupId};
use crate::{Address, Error};

const LONGEST_NAME: usize = 64;

/// Where a text or a file goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Recipient {
    /// One user.
    User(Address),
    /// Each of a group's other members.
    Group(GroupId),
}

impl From<Address> for Recipient {
    fn from(address: Address) -> Self {
        Self::User(address)
    }
}

impl std::fmt::Display for Recipient {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::User(address) => address.fmt(f),
            Self::Group(id) => id.fmt(f),
        }
    }
}

/// Returns a name without the space around it, or says why it is none.
pub fn checked_name(name: &str) -> Result<&str, Error> {
    let name = name.trim();
    let is_taken_for_other = Address::resembles(name) || name.parse::<GroupId>().is_ok();
    if !(1..=LONGEST_NAME).contains(&name.chars().count())
        || name.contains(char::is_control)
        || is_taken_for_other
    {
        return Err(Error::usage(format!(
            "{name:?} is no name; use one line of up to {LONGEST_NAME} characters that does not look like an address"
        )));
    }
    Ok(name)
}

impl Account {
    fn named(&self, name: &str) -> Option<Recipient> {
        let user = self.peers.iter().find(|(_, peer)| peer.name.as_deref() == Some(name));
        let group = self.groups.iter().find(|it| it.name.as_deref() == Some(name));
        user.map(|it| Recipient::User(*it.0)).or(group.map(|it| Recipient::Group(it.id)))
    }

    /// Returns the user or the group that `who` stands for: an address, a group's ID, or a name that
    /// this account has given.
    pub fn find_recipient(&self, who: &str) -> Result<Recipient, Error> {
        if Address::resembles(who) {
            return who.parse().map(Recipient::User);
        }
        let unknown = || {
            Error::usage(format!("nobody is named {who:?}; give a contact's name, or an address"))
        };
        self.named(who.trim()).or(who.trim().parse().ok().map(Recipient::Group)).ok_or_else(unknown)
    }

    /// Returns the address that `who` stands for, which is an address as text or the name of an
    /// acquaintance.
    pub fn find(&self, who: &str) -> Result<Address, Error> {
        match self.find_recipient(who)? {
            Recipient::User(address) => Ok(address),
            Recipient::Group(_) => Err(Error::usage(format!("{who:?} is a group; name one user"))),
        }
    }

    /// Whether a name that another user chose is unlike all that are in use, and unlike the marks
    /// around a name in a line.
    pub(super) fn may_adopt(&self, name: &str) -> bool {
        let outline = |it: &str| {
            it.chars()
                .filter(|it| it.is_alphanumeric())
                .flat_map(char::to_lowercase)
                .collect::<String>()
        };
        let names =
            self.peers.values().map(|it| &it.name).chain(self.groups.iter().map(|it| &it.name));
        !name.contains([':', '[', ']'])
            && names.flatten().map(|it| &**it).chain(["you"]).all(|it| outline(it) != outline(name))
    }

    /// Gives a user who has no name here the one that it goes by, if that is safe.
    pub(super) fn adopt_name(&mut self, address: Address) {
        let claimed = self
            .peers
            .get(&address)
            .and_then(|it| it.claimed_name.clone())
            .filter(|it| self.may_adopt(it));
        let peer = self.peers.entry(address).or_default();
        peer.name = peer.name.take().or(claimed);
    }

    pub(super) fn free_name(&self, name: &str, owner: Recipient) -> Result<String, Error> {
        let name = checked_name(name)?;
        match self.named(name).filter(|it| *it != owner) {
            None => Ok(name.into()),
            Some(_) => {
                Err(Error::usage(format!("somebody else is named {name:?}; choose another name")))
            }
        }
    }

    /// Gives the user at `address` a name, which only this account sees.
    pub fn name(&mut self, address: Address, name: &str) -> Result<(), Error> {
        let name = self.free_name(name, address.into())?;
        self.peers.entry(address).or_default().name = Some(name);
        Ok(())
    }

    /// Sets the name that this account's invitations carry from now on.
    pub fn call_self(&mut self, name: &str) -> Result<(), Error> {
        self.own_name = Some(checked_name(name)?.into());
        Ok(())
    }
}
