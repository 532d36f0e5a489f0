//! What is stored of series: their designs, noisy sums, and how many rows each person has sent.

use samovar_aggregate_mechanism::series::Noisy;
use samovar_aggregate_protocol::{Id, Invalid, Part, Person, Series};

const FORMAT: u8 = 1;

/// Noisy sums, twice: with their own variances, and as a part of the running totals.
pub type Both = (Noisy, Noisy);

/// One change.
pub enum Change {
    /// A series is new, or is now like this.
    Series(Series),
    /// What is known of the open period, and people's new counts of rows.
    Open {
        id: Id,
        period: i64,
        so_far: Both,
        people: Vec<(Person, u32)>,
    },
    /// A period has ended with these sums, and these running totals.
    Published {
        id: Id,
        period: i64,
        sums: Both,
    },
    Removed(Id),
}

impl Change {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![FORMAT];
        match self {
            Self::Series(series) => (0_u8, series.clone()).write(&mut bytes),
            Self::Open { id, period, so_far, people } => {
                ((1_u8, (*id, *period)), (so_far.clone(), people.clone())).write(&mut bytes)
            }
            Self::Published { id, period, sums } => {
                ((2_u8, (*id, *period)), sums.clone()).write(&mut bytes)
            }
            Self::Removed(id) => (3_u8, *id).write(&mut bytes),
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Invalid> {
        match bytes {
            [FORMAT, 0, rest @ ..] => Part::read_whole(rest).map(Self::Series),
            [FORMAT, 1, rest @ ..] => Part::read_whole(rest)
                .map(|((id, period), (so_far, people))| Self::Open { id, period, so_far, people }),
            [FORMAT, 2, rest @ ..] => Part::read_whole(rest)
                .map(|((id, period), sums)| Self::Published { id, period, sums }),
            [FORMAT, 3, rest @ ..] => Part::read_whole(rest).map(Self::Removed),
            _ => Err(Invalid(format!("it does not have format {FORMAT}"))),
        }
    }
}
