//! What a client asks.

use samovar_aggregate_mechanism::Parameters;
use samovar_attest::Digest;

use crate::{
    Credential, Id, Invalid, LARGEST_BATCH, Name, Part, Rejection, SeriesRequest, Status, Token,
};

const READ: u8 = 1;
const ADD: u8 = 2;
const LIST: u8 = 3;
const CREATE: u8 = 4;
const CLOSE: u8 = 5;
const ADMIT: u8 = 6;

/// One request. It has no `Debug`, as it may hold values.
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Request<'a> {
    /// A stream's parameters and its latest answer.
    Read(Name),
    /// Adds values, which stay raw bits so that nothing here looks at them.
    Add { id: Id, values: &'a [[u8; 8]] },
    /// Every stream.
    List,
    /// Makes a stream.
    Create { owner: Credential, parameters: Parameters, name: Name },
    /// Ends a stream, and with `remove` forgets it.
    Close { owner: Credential, id: Id, remove: bool },
    /// Shows the token that lets this connection add.
    Admit(Token),
    /// Anything about series.
    Series(SeriesRequest),
}

impl<'a> Request<'a> {
    /// Appends it.
    pub fn write(&self, to: &mut Vec<u8>) {
        match self {
            Self::Read(name) => (READ, name.clone()).write(to),
            Self::Add { id, values } => {
                (ADD, *id).write(to);
                to.extend_from_slice(values.as_flattened());
            }
            Self::List => LIST.write(to),
            Self::Create { owner, parameters, name } => {
                ((CREATE, owner.clone()), (*parameters, name.clone())).write(to);
            }
            Self::Close { owner, id, remove } => ((CLOSE, owner.clone()), (*id, *remove)).write(to),
            Self::Admit(token) => (ADMIT, token.clone()).write(to),
            Self::Series(request) => request.write(to),
        }
    }

    /// Reads a frame. An owner's request is read only if its credential has this fingerprint.
    pub fn read(mut frame: &'a [u8], owner: &Digest) -> Result<Self, Rejection> {
        let credential = |from: &mut &[u8]| {
            // How long it takes to compare two hashes tells nothing of what was hashed.
            let credential = Some(Credential::read(from)?).filter(|it| it.fingerprint() == *owner);
            credential.ok_or(Rejection::from(Status::NotOwner))
        };
        Ok(match u8::read(&mut frame)? {
            READ => Self::Read(Name::read_whole(frame)?),
            ADD => match (Id::read(&mut frame)?, frame.as_chunks()) {
                (id, (values, [])) if (1..=LARGEST_BATCH).contains(&values.len()) => {
                    Self::Add { id, values }
                }
                _ => return Err(Invalid::layout().into()),
            },
            ADMIT => Self::Admit(Part::read_whole(frame)?),
            tag @ SeriesRequest::FIRST.. => {
                Self::Series(SeriesRequest::read(tag, frame, credential)?)
            }
            LIST if frame.is_empty() => Self::List,
            CREATE => {
                let owner = credential(&mut frame)?;
                let (parameters, name) = Part::read_whole(frame)?;
                Self::Create { owner, parameters, name }
            }
            CLOSE => {
                let owner = credential(&mut frame)?;
                let (id, remove) = Part::read_whole(frame)?;
                Self::Close { owner, id, remove }
            }
            _ => return Err(Invalid::layout().into()),
        })
    }
}
