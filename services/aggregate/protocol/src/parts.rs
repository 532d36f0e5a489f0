//! The parts of which requests, replies and stored records are made.

use std::fmt;
use std::str::FromStr;

use samovar_aggregate_mechanism::{Answer, Budget, Mechanism, Parameters};

use crate::Invalid;

/// Something with a fixed little-endian layout.
pub trait Part: Sized {
    /// Appends it.
    fn write(&self, to: &mut Vec<u8>);

    /// Takes it off the front of `from`.
    fn read(from: &mut &[u8]) -> Result<Self, Invalid>;

    /// Reads one that is all of `bytes`.
    fn read_whole(mut bytes: &[u8]) -> Result<Self, Invalid> {
        let part = Self::read(&mut bytes)?;
        if bytes.is_empty() { Ok(part) } else { Err(Invalid::layout()) }
    }

    /// Reads as many as `bytes` holds.
    fn read_all(mut bytes: &[u8]) -> Result<Vec<Self>, Invalid> {
        std::iter::from_fn(|| (!bytes.is_empty()).then(|| Self::read(&mut bytes))).collect()
    }
}

impl<const N: usize> Part for [u8; N] {
    fn write(&self, to: &mut Vec<u8>) {
        to.extend_from_slice(self);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let (bytes, rest) = from.split_first_chunk().ok_or_else(Invalid::layout)?;
        *from = rest;
        Ok(*bytes)
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Part for $number {
            fn write(&self, to: &mut Vec<u8>) {
                self.to_le_bytes().write(to);
            }

            fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
                Part::read(from).map(Self::from_le_bytes)
            }
        }
    )*};
}
numbers!(u8, u32, u64, i64, f64);

/// A list follows its length.
impl<T: Part> Part for Vec<T> {
    fn write(&self, to: &mut Vec<u8>) {
        u32::try_from(self.len()).expect("a list is short").write(to);
        self.iter().for_each(|it| it.write(to));
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        (0..u32::read(from)?).map(|_| T::read(from)).collect()
    }
}

impl Part for bool {
    fn write(&self, to: &mut Vec<u8>) {
        to.push((*self).into());
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        u8::read(from)?.try_into().map_err(|_| Invalid::layout())
    }
}

impl<A: Part, B: Part> Part for (A, B) {
    fn write(&self, to: &mut Vec<u8>) {
        self.0.write(to);
        self.1.write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        Ok((A::read(from)?, B::read(from)?))
    }
}

/// Drawn by the enclave with a stream's parameters, and never given to others. Values are added by
/// it, which binds them to the parameters that their contributor was shown.
pub type Id = [u8; 16];

/// What people call a stream: 1 to 64 ASCII letters, digits, `-`, `_` and `.`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(String);

impl FromStr for Name {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if !(1..=64).contains(&text.len()) || !text.bytes().all(allowed) {
            return Err(Invalid("a name has 1 to 64 ASCII letters, digits, -, _ and .".into()));
        }
        Ok(Self(text.into()))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Part for Name {
    fn write(&self, to: &mut Vec<u8>) {
        to.push(self.0.len().try_into().expect("a name is short"));
        to.extend_from_slice(self.0.as_bytes());
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let len = usize::from(u8::read(from)?);
        String::from_utf8_lossy(from.split_off(..len).ok_or_else(Invalid::layout)?).parse()
    }
}

/// Each at the index of its byte.
const MECHANISMS: [Mechanism; 3] = [Mechanism::Tree, Mechanism::Honaker, Mechanism::Blt];

impl Part for Parameters {
    fn write(&self, to: &mut Vec<u8>) {
        let numbered = (0_u8..).zip(MECHANISMS).find(|(_, it)| *it == self.mechanism());
        (numbered.expect("each has a number").0, self.capacity()).write(to);
        <(f64, f64)>::from(self.bounds()).write(to);
        self.budget().write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let mechanism =
            *MECHANISMS.get(usize::from(u8::read(from)?)).ok_or_else(Invalid::layout)?;
        let (capacity, (low, high)) = Part::read(from)?;
        Self::new(mechanism, capacity, [low, high], Part::read(from)?)
            .map_err(|it| Invalid(it.to_string()))
    }
}

impl Part for Budget {
    fn write(&self, to: &mut Vec<u8>) {
        match *self {
            Self::Approximate { epsilon, delta } => (false, (epsilon, delta)).write(to),
            Self::Rho(rho) => (true, (rho, 0.0)).write(to),
        }
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        match Part::read(from)? {
            (false, (epsilon, delta)) => Ok(Self::Approximate { epsilon, delta }),
            (true, (rho, 0.0)) => Ok(Self::Rho(rho)),
            (true, _) => Err(Invalid::layout()),
        }
    }
}

impl Part for Answer {
    fn write(&self, to: &mut Vec<u8>) {
        (self.count, (self.sum, self.std_error)).write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let (count, (sum, std_error)) = Part::read(from)?;
        Ok(Self { count, sum, std_error })
    }
}

/// All that is public about a stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    /// What values are added by.
    pub id: Id,
    /// What it is read by.
    pub name: Name,
    /// Fixed at its creation.
    pub parameters: Parameters,
    /// Whether its owner has closed it.
    pub closed: bool,
    /// Its latest answer.
    pub last: Answer,
}

impl Part for Stream {
    fn write(&self, to: &mut Vec<u8>) {
        (self.id, self.parameters).write(to);
        (self.parameters.rho(), self.parameters.sampling_delta()).write(to);
        (self.closed, self.last).write(to);
        self.name.write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let (id, parameters) = Part::read(from)?;
        // For clients that cannot work these out from the parameters.
        let (_rho, _sampling_delta) = <(f64, f64)>::read(from)?;
        let (closed, last) = Part::read(from)?;
        Ok(Self { id, parameters, closed, last, name: Name::read(from)? })
    }
}
