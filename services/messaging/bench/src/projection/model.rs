//! How one server's work grows with its cluster. Constant factors come from a measurement.

/// Records travel in tiles of this many.
const TILE: f64 = 16.0;

/// A cluster whose servers have all roles, and whose users each send one message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scale {
    pub users: u32,
    pub servers: u16,
}

/// What a phase's time is proportional to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// The server's users.
    Users,
    /// The records that it sends to other servers.
    Sent,
    /// The swaps of a bitonic sort of its records.
    Sort,
    /// The swaps of merging a run from every server, and of an expansion.
    Merge,
}

impl Growth {
    pub fn of(phase: &str) -> Self {
        match phase {
            "links" => Self::Sent,
            "token_deal" | "id_deal" | "id_headers" => Self::Sort,
            "token_forward" | "id_forward" | "id_windows" | "id_ranks" | "id_verdicts"
            | "mailboxes" => Self::Merge,
            _ => Self::Users,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Users => "users",
            Self::Sent => "records sent",
            Self::Sort => "a sort",
            Self::Merge => "merges",
        }
    }

    /// By what one server's work is multiplied.
    pub fn factor(self, from: Scale, to: Scale) -> f64 {
        self.work(to) / self.work(from)
    }

    fn work(self, scale: Scale) -> f64 {
        let servers = f64::from(scale.servers);
        let users = f64::from(scale.users) / servers;
        // A bucket for each server, padded to the router bound and then to whole tiles.
        let records = servers * TILE * ((users / servers + servers - 1.0) / TILE).ceil();
        let (depth, rounds) = (records.log2(), servers.log2().ceil());
        match self {
            Self::Users => users,
            Self::Sent => records * (servers - 1.0) / servers,
            Self::Sort => records * depth * (depth + 1.0) / 2.0,
            Self::Merge => records * (rounds * (depth - (rounds - 1.0) / 2.0) + depth),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_is_that_of_the_algorithms() {
        // With their padding, these have 2^10 and 2^20 records on each server.
        let [small, large] = [10, 20].map(|it| Scale { users: (4 << it) - 48, servers: 4 });
        assert_eq!(Growth::Sent.factor(small, large), 1024.0);
        assert_eq!(Growth::Sort.factor(small, large), 1024.0 * 210.0 / 55.0);
        assert_eq!(Growth::Merge.factor(small, large), 1024.0 * 59.0 / 29.0);
    }

    #[test]
    fn padding_makes_too_many_servers_cost_more() {
        let of = |servers| Scale { users: 1 << 16, servers };
        assert!(Growth::Sent.factor(of(4), of(16)) < 0.5);
        assert!(Growth::Sent.factor(of(4), of(512)) > 10.0);
    }
}
