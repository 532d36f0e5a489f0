//! What the server answers.

use samovar_aggregate_mechanism::{Answer, Refusal};

use crate::{Invalid, Part};

/// Why a request changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum Status {
    #[error("the request is invalid")]
    Invalid = 1,
    #[error("there is no such stream; list the streams, or have the owner create it")]
    NoStream = 2,
    #[error("a stream has that name already; choose another, or remove that one")]
    Exists = 3,
    #[error("the credential is not the owner's; give the one that the server was started for")]
    NotOwner = 4,
    #[error("the stream is closed; ask its owner for another")]
    Closed = 5,
    #[error("the server has all the streams that it can hold; remove some")]
    TooMany = 6,
    #[error("the server is waiting for its disk; send the request again later")]
    Busy = 7,
    #[error(
        "the contributors' token is missing or is not this server's; get it from the operator, and give it with --token"
    )]
    NotContributor = 8,
}

/// A reply that is not good.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Rejection {
    /// For programs.
    pub status: Status,
    /// For people.
    pub message: String,
}

impl From<Status> for Rejection {
    fn from(status: Status) -> Self {
        Self { status, message: status.to_string() }
    }
}

impl From<Invalid> for Rejection {
    fn from(cause: Invalid) -> Self {
        Self { status: Status::Invalid, message: format!("{}: {cause}", Status::Invalid) }
    }
}

impl Rejection {
    /// The first byte of every other reply.
    pub const NONE: u8 = 0;

    /// The reply.
    pub fn to_reply(&self) -> Vec<u8> {
        [&[self.status as u8], self.message.as_bytes()].concat()
    }

    /// The body of a good reply, or else its rejection.
    pub fn in_reply(mut reply: &[u8]) -> Result<Result<&[u8], Self>, Invalid> {
        use Status::{Busy, Closed, Exists, NoStream, NotContributor, NotOwner, TooMany};
        let byte = u8::read(&mut reply)?;
        if byte == Self::NONE {
            return Ok(Ok(reply));
        }
        let all =
            [Status::Invalid, NoStream, Exists, NotOwner, Closed, TooMany, Busy, NotContributor];
        let status = all.into_iter().find(|it| *it as u8 == byte).ok_or_else(Invalid::layout)?;
        Ok(Err(Self { status, message: String::from_utf8_lossy(reply).into() }))
    }
}

/// What became of one value. It has one size, so a reply's length tells only how many there were.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// Why it was not added, if it was not.
    pub refusal: Option<Refusal>,
    /// The stream's answer after it.
    pub answer: Answer,
}

impl Outcome {
    /// Its length in bytes.
    pub const LEN: usize = 25;
}

impl Part for Outcome {
    fn write(&self, to: &mut Vec<u8>) {
        let code: u8 = match self.refusal {
            None => 0,
            Some(Refusal::NotFinite) => 1,
            Some(Refusal::Full) => 2,
        };
        (code, self.answer).write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        let refusal = match u8::read(from)? {
            0 => None,
            1 => Some(Refusal::NotFinite),
            2 => Some(Refusal::Full),
            _ => return Err(Invalid::layout()),
        };
        Ok(Self { refusal, answer: Answer::read(from)? })
    }
}
