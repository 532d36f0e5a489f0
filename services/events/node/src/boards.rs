//! What a node and its deployer both need to know about TrustZone and Sancus boards.

use samovar_command::{Error, Result};
use samovar_events_devices::{Board, Error as BoardError};

use samovar_events_descriptor::{Kind, Secret};

/// Tells which kinds of node are boards.
pub trait HasBoard {
    /// Returns the board that runs the node's modules, or `None` if processes run them.
    fn board(self) -> Option<Board>;
}

impl HasBoard for Kind {
    fn board(self) -> Option<Board> {
        match self {
            Self::Trustzone => Some(Board::TrustZone),
            Self::Sancus => Some(Board::Sancus),
            _ => None,
        }
    }
}

/// Whether both kinds of board can be run, or else what to install.
pub fn check() -> Result<()> {
    let missing = [Board::TrustZone, Board::Sancus]
        .into_iter()
        .filter_map(|it| Some(it.check().err()?.to_string()));
    let missing = Vec::from_iter(missing).join("; and ");
    if missing.is_empty() { Ok(()) } else { Err(Error::usage(missing)) }
}

/// Turns a board's error into a command's error.
pub fn explain(cause: BoardError) -> Error {
    if cause.is_usage() { Error::usage(cause) } else { Error::failed(cause) }
}

/// The key that was `given` as `what`, if it fits the board; or else the board's test key.
pub fn key_for(board: Board, what: &str, given: Option<&Secret>) -> Result<Secret> {
    let key = Some(given.cloned().unwrap_or_else(|| board.test_key()));
    key.filter(|it| it.len() == board.key_len()).ok_or_else(|| {
        Error::usage(format!(
            "{what} does not fit its board; give {} hexadecimal digits",
            2 * board.key_len()
        ))
    })
}
