//! The boards of `trustzone` and `sancus` nodes. Both are emulated and have test keys, so **they
//! protect nothing from the computer that they run on.**
//!
//! A [`Device`] is a running board, whose event manager is at the far end of a line. [`sancus`] and
//! [`trustzone`] build [`Program`]s for it. The tools are looked for when they are needed.

mod device;
mod line;
mod queue;
pub mod sancus;
mod sections;
mod sources;
pub mod trustzone;

use std::env;

pub use device::{Device, Options, Sender, clock};
pub use line::Message;
use samovar_events_protocol::{Cipher, Key};
use zeroize::Zeroizing;

/// The modules that a board can hold.
pub const SLOTS: u8 = 4;

/// The slot of the instance with this number.
pub fn slot_of(instance: u32) -> u8 {
    instance.to_le_bytes()[0] % SLOTS
}

/// What can go wrong.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user can mend it as it says.
    #[error("{0}")]
    Usage(String),
    /// A tool, or the cache.
    #[error(transparent)]
    Tool(#[from] samovar_toolchain::Error),
    /// Anything else.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// Whether something is missing or wrong that the user has to give.
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::Failed(_) | Self::Tool(samovar_toolchain::Error::ToolFailed { .. }))
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::Failed(format!("cannot use a temporary file or the cache ({cause}); make room"))
    }
}

/// A kind of board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Board {
    /// OP-TEE and Linux, under QEMU.
    TrustZone,
    /// An MSP430 with Sancus's extensions.
    Sancus,
}

/// A module, ready to load.
pub struct Program {
    /// What the board is sent.
    pub bytes: Vec<u8>,
    /// SHA-256 of what the board measures.
    pub measurement: [u8; 32],
    /// The key that the board gives to exactly this.
    pub key: Key,
}

/// Whose modules they are, on one node.
#[derive(Clone)]
pub struct Vendor {
    /// Its number.
    pub id: u16,
    /// What the node's key gives for that.
    pub key: Zeroizing<Vec<u8>>,
}

impl Board {
    /// That of its management channel.
    pub fn cipher(self) -> Cipher {
        [Cipher::Aes, Cipher::Spongent][self as usize]
    }

    /// The bytes of a node's key, and of a vendor's.
    pub fn key_len(self) -> usize {
        [32, 16][self as usize]
    }

    /// The most bytes in a frame or a command, as `sizes.h` has it.
    pub fn longest_request(self) -> usize {
        [0x20000, 512][self as usize]
    }

    /// The most bytes in an event that its modules take.
    pub fn longest_event(self) -> usize {
        [samovar_events_protocol::LONGEST_EVENT, 32][self as usize]
    }

    /// The most bytes in a program.
    pub fn longest_program(self) -> usize {
        [(2 << 20) + 8192, 0x2400 + 10][self as usize]
    }

    /// The node key of a board that is given none. Sancus's is that of its demonstration boards.
    pub fn test_key(self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(match self {
            Self::TrustZone => b"samovar's test key for TrustZone".into(),
            Self::Sancus => 0xdead_beef_cafe_babe_c0de_feed_defe_c8ed_u128.to_be_bytes().into(),
        })
    }

    /// The vendor with this number, on the node with this key, of [`Self::key_len`] bytes.
    pub fn vendor(self, node_key: &[u8], id: u16) -> Vendor {
        let key = match self {
            Self::TrustZone => sha256(&[node_key, &id.to_le_bytes()]).into(),
            Self::Sancus => samovar_sancus::keys::vendor_key(&sancus::key(node_key), id).to_vec(),
        };
        Vendor { id, key: Zeroizing::new(key) }
    }

    /// Whether this machine can run one, or else what to install.
    pub fn check(self) -> Result<(), Error> {
        match self {
            Self::TrustZone => trustzone::check(),
            Self::Sancus => need("a sancus node", &sancus::TOOLS),
        }
    }
}

/// Each tool is a program, and its package in Debian.
fn need(what: &str, tools: &[(&str, &str)]) -> Result<(), Error> {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_missing =
        |it: &&(&str, &str)| !env::split_paths(&path).any(|at| at.join(it.0).is_file());
    let (programs, packages): (Vec<_>, Vec<_>) = tools.iter().filter(is_missing).copied().unzip();
    let (programs, packages) = (programs.join(" and "), packages.join(" "));
    match programs.is_empty() {
        true => Ok(()),
        false => {
            Err(Error::Usage(format!("{what} needs {programs}; run `apt install {packages}`")))
        }
    }
}

fn sha256(parts: &[&[u8]]) -> [u8; 32] {
    let mut hash = graviola::hashing::sha2::Sha256Context::new();
    parts.iter().for_each(|part| hash.update(part));
    hash.finish()
}
