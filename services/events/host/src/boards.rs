//! What the commands share about TrustZone and Sancus boards, and `samovar events setup`.

use samovar_command::{Error, Result, print};
use samovar_events_devices::{Board, Error as BoardError, trustzone};

use crate::descriptor::{Kind, Secret};

impl Kind {
    pub fn board(self) -> Option<Board> {
        match self {
            Self::Trustzone => Some(Board::TrustZone),
            Self::Sancus => Some(Board::Sancus),
            _ => None,
        }
    }
}

/// Which nodes `--on` is about.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Nodes {
    /// Every node runs on the back end of --on
    #[default]
    Alike,
    /// Those of the types trustzone and sancus run on emulated boards
    Mixed,
}

#[derive(clap::Args)]
pub struct SetupArgs {
    /// The Debian archive to fetch from
    #[arg(long, value_name = "URL", default_value = trustzone::MIRROR)]
    mirror: String,
}

impl SetupArgs {
    pub fn run(self) -> Result<()> {
        eprintln!(
            "getting OP-TEE, Linux and Trusted Firmware from Debian 13, unless the cache has them"
        );
        let folder = trustzone::fetch(&self.mirror).map_err(explain)?;
        eprintln!("building the firmware and the built-in modules");
        trustzone::prepare().map_err(explain)?;
        print(format_args!("trustzone nodes are ready; their parts are in {}", folder.display()));
        Board::Sancus.check().map_err(explain).map(|()| print("sancus nodes are ready"))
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
