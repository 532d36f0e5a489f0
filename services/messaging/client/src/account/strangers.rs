//! Bounds on what strangers can make an account keep. Anyone can make up new addresses without end.

use super::{Account, Address, Peer};

/// With this many notices unread, only those who are welcome are heard.
const MOST_UNREAD: usize = 2000;

/// For all strangers' unfinished messages, where each stranger counts as a kilobyte more.
const BUDGET: usize = 1 << 20;
const PER_STRANGER: usize = 1 << 10;

impl Peer {
    /// Whether the user has never done anything about it.
    pub fn is_unknown(&self) -> bool {
        self.name.is_none() && !self.is_removed && !self.is_written_to
    }
}

impl Account {
    pub(super) fn listens_to(&self, from: &Address) -> bool {
        let peer = self.peers.get(from);
        peer.is_none_or(|it| !it.is_removed && !it.is_retired)
            && (peer.is_some_and(|it| it.is_welcome) || self.unread.len() < MOST_UNREAD)
    }

    /// Forgets those who have been silent the longest, beyond the budget.
    pub(super) fn forget_strangers(&mut self) {
        let unknown = self.peers.iter().filter(|(_, peer)| peer.is_unknown());
        let mut unknown: Vec<_> = unknown
            .map(|(address, it)| (it.last_heard, it.incoming.held() + it.first.held(), *address))
            .collect();
        unknown.sort_unstable();
        let mut total = 0;
        for (_, held, address) in unknown.into_iter().rev() {
            total += PER_STRANGER + held;
            if total > BUDGET {
                self.peers.remove(&address);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use samovar_messaging_protocol::routing::UserId;

    use super::*;
    use crate::Keys;

    #[test]
    fn a_flood_of_addresses_displaces_only_other_strangers() {
        let mut account = Account::new(Keys::generate(), UserId(0), 0, 1);
        let address = |tag| Address { user: UserId(1), tag, key: [1; 32] };
        account.welcome(address(0));
        for tag in 1..3000 {
            account.peers.entry(address(tag)).or_default().last_heard = tag;
        }
        account.forget_strangers();
        assert_eq!(account.peers.len(), 1 + BUDGET / PER_STRANGER);
        assert_eq!(
            [0, 1, 2999].map(|it| account.peers.contains_key(&address(it))),
            [true, false, true]
        );
    }
}
