//! Live series: streams with periods and keys, whose budget is for a person.

use samovar_aggregate_mechanism::series::{
    Estimate, Every, Figures, Line, Live, Noisy, Plan, Statistics,
};
use samovar_attest::Digest;

use crate::{Credential, Id, Invalid, Name, Part, Rejection, Token};

/// The most keys of one series.
pub const MOST_KEYS: usize = 256;

/// The most series of one server, closed ones included.
pub const MOST_SERIES: usize = 16;

/// The most rows in one request.
pub const MOST_ROWS_AT_ONCE: usize = 1024;

const LONGEST_KEY: usize = 64;

/// A category's name.
pub type Key = String;

impl Part for Key {
    fn write(&self, to: &mut Vec<u8>) {
        self.as_bytes().to_vec().write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        Self::from_utf8(Part::read(from)?).map_err(|_| Invalid::layout())
    }
}

/// All that is fixed when a series is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    plan: Plan,
    every: Every,
    keys: Vec<Key>,
}

impl Design {
    /// A series without categories has no `keys`.
    pub fn new(plan: Plan, every: Every, keys: Vec<Key>) -> Result<Self, Invalid> {
        Live::cost(&plan).map_err(|it| Invalid(it.to_string()))?;
        let is_good = |(at, key): (usize, &Key)| {
            (1..=LONGEST_KEY).contains(&key.len())
                && !key.contains(char::is_control)
                && !keys[..at].contains(key)
        };
        if keys.len() > MOST_KEYS || !keys.iter().enumerate().all(is_good) {
            return Err(Invalid(format!(
                "give up to {MOST_KEYS} different keys, each one line of 1 to {LONGEST_KEY} bytes"
            )));
        }
        Ok(Self { plan, every, keys })
    }

    /// What it publishes.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The length of its periods.
    pub fn every(&self) -> Every {
        self.every
    }

    /// Its categories.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// How many lines each period has.
    pub fn width(&self) -> usize {
        self.keys.len().max(1)
    }
}

impl Part for Design {
    fn write(&self, to: &mut Vec<u8>) {
        let Statistics { count, sum, mean } = self.plan.statistics();
        ((self.every as u8, count), (sum, mean)).write(to);
        (
            <(f64, f64)>::from(self.plan.bounds().unwrap_or_default()),
            (self.plan.max_rows(), self.plan.budget()),
        )
            .write(to);
        self.keys.write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let every = *Every::ALL.get(usize::from(u8::read(from)?)).ok_or_else(Invalid::layout)?;
        let ((count, (sum, mean)), ((low, high), (max_rows, budget))) = Part::read(from)?;
        let plan = Plan::new(
            Statistics { count, sum, mean },
            (sum || mean).then_some([low, high]),
            max_rows,
            budget,
        );
        Self::new(plan.map_err(|it| Invalid(it.to_string()))?, every, Part::read(from)?)
    }
}

/// All that is public about a series, apart from its figures.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// What rows are added by.
    pub id: Id,
    /// What it is read by.
    pub name: Name,
    /// Fixed at its creation.
    pub design: Design,
    /// Whether its owner has closed it.
    pub closed: bool,
    /// How many periods it has published.
    pub published: u64,
}

impl Part for Series {
    fn write(&self, to: &mut Vec<u8>) {
        let cost = Live::cost(&self.design.plan).expect("a design is valid");
        ((self.id, self.design.clone()), (cost.rho, cost.distance)).write(to);
        ((self.closed, self.published), self.name.clone()).write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let ((id, design), _for_other_clients): (_, (f64, f64)) = Part::read(from)?;
        let ((closed, published), name) = Part::read(from)?;
        Ok(Self { id, name, design, closed, published })
    }
}

/// What a server knows a person by. It differs for each series.
pub type Person = [u8; 16];

impl Token {
    /// The person whom this token's holder calls `user`, or with an empty one the holder.
    pub fn person(&self, series: &Id, user: &str) -> Person {
        let mut secret = zeroize::Zeroizing::new(Vec::with_capacity(32));
        self.write(&mut secret);
        Digest::of(&[b"samovar aggregate person 1\0", &secret, series, user.as_bytes()])
            .0
            .as_chunks()
            .0[0]
    }
}

/// One row on the wire. It has no `Debug`, as its key and value are secret.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Whose row it is.
    pub person: Person,
    /// How many rows the contributor remembers having sent for that person. A host can make the server
    /// forget, so the larger of the two counts holds.
    pub sent_before: u32,
    /// The place of its key. One beyond the keys makes it a dummy, which counts only towards the cap.
    pub key: u32,
    /// Its value, or 0 if rows are only counted.
    pub value: f64,
}

impl Part for Entry {
    fn write(&self, to: &mut Vec<u8>) {
        ((self.person, self.sent_before), (self.key, self.value)).write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let ((person, sent_before), (key, value)) = Part::read(from)?;
        Ok(Self { person, sent_before, key, value })
    }
}

/// What became of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    /// It will count in the open period.
    Added,
    /// Its value is NaN or an infinity.
    NotFinite,
    /// Its person has all the rows that the series allows.
    OverTheCap,
    /// The server remembers all the people that it can.
    NoRoom,
}

impl Part for Taken {
    fn write(&self, to: &mut Vec<u8>) {
        to.push(*self as u8);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let all = [Self::Added, Self::NotFinite, Self::OverTheCap, Self::NoRoom];
        all.get(usize::from(u8::read(from)?)).copied().ok_or_else(Invalid::layout)
    }
}

/// The figures of one period that has ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Period {
    /// When it began, in seconds since 1970 by the host's clock.
    pub start: i64,
    /// One for each key.
    pub lines: Vec<Line>,
}

impl Part for Period {
    fn write(&self, to: &mut Vec<u8>) {
        self.start.write(to);
        self.lines.write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        Part::read(from).map(|(start, lines)| Self { start, lines })
    }
}

impl Part for Line {
    fn write(&self, to: &mut Vec<u8>) {
        for estimate in [self.own.all(), self.running.all()].as_flattened() {
            estimate.map_or((f64::NAN, f64::NAN), |it| (it.value, it.std_error)).write(to);
        }
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let mut next = || {
            <(f64, f64)>::read(from).map(|(value, std_error)| {
                (!value.is_nan()).then_some(Estimate { value, std_error })
            })
        };
        let mut figures =
            || Ok::<_, Invalid>(Figures { count: next()?, sum: next()?, mean: next()? });
        Ok(Self { own: figures()?, running: figures()? })
    }
}

impl Part for Noisy {
    fn write(&self, to: &mut Vec<u8>) {
        (
            <(f64, f64)>::from(self.variances),
            Vec::from_iter(self.sums.iter().map(|it| <(f64, f64)>::from(*it))),
        )
            .write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let (variances, sums): ((f64, f64), Vec<(f64, f64)>) = Part::read(from)?;
        Ok(Self { sums: sums.into_iter().map(Into::into).collect(), variances: variances.into() })
    }
}

/// A request about series.
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum SeriesRequest {
    /// The [`Series`] of that name.
    Read(Name),
    /// Adds rows to the open period.
    Add { id: Id, rows: Vec<Entry> },
    /// The name of every series.
    List,
    /// Makes a series.
    Create { owner: Credential, design: Design, name: Name },
    /// Publishes the open period and ends the series. With `remove` it is forgotten.
    Close { owner: Credential, id: Id, remove: bool },
    /// The periods that began at `since` or later, as many as fit in a reply.
    History { id: Id, since: i64 },
}

impl SeriesRequest {
    /// The first of the bytes that these begin with.
    pub(crate) const FIRST: u8 = 16;

    pub(crate) fn write(&self, to: &mut Vec<u8>) {
        match self {
            Self::Read(name) => (Self::FIRST, name.clone()).write(to),
            Self::Add { id, rows } => {
                (Self::FIRST + 1, *id).write(to);
                rows.iter().for_each(|row| row.write(to));
            }
            Self::List => (Self::FIRST + 2).write(to),
            Self::Create { owner, design, name } => {
                ((Self::FIRST + 3, owner.clone()), (design.clone(), name.clone())).write(to)
            }
            Self::Close { owner, id, remove } => {
                ((Self::FIRST + 4, owner.clone()), (*id, *remove)).write(to)
            }
            Self::History { id, since } => (Self::FIRST + 5, (*id, *since)).write(to),
        }
    }

    pub(crate) fn read(
        tag: u8,
        mut frame: &[u8],
        credential: impl Fn(&mut &[u8]) -> Result<Credential, Rejection>,
    ) -> Result<Self, Rejection> {
        Ok(match tag - Self::FIRST {
            0 => Self::Read(Name::read_whole(frame)?),
            1 => match (Id::read(&mut frame)?, Entry::read_all(frame)?) {
                (id, rows) if (1..=MOST_ROWS_AT_ONCE).contains(&rows.len()) => {
                    Self::Add { id, rows }
                }
                _ => return Err(Invalid::layout().into()),
            },
            2 if frame.is_empty() => Self::List,
            3 => {
                let owner = credential(&mut frame)?;
                Part::read_whole(frame).map(|(design, name)| Self::Create {
                    owner,
                    design,
                    name,
                })?
            }
            4 => {
                let owner = credential(&mut frame)?;
                Part::read_whole(frame).map(|(id, remove)| Self::Close { owner, id, remove })?
            }
            5 => Part::read_whole(frame).map(|(id, since)| Self::History { id, since })?,
            _ => return Err(Invalid::layout().into()),
        })
    }
}
