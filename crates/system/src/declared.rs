//! What a program's manifest declares. It is linked into the image, and so it is measured.

use super::fields::{Reader, Writer};

/// The symbol at which `std` finds it: a [`MARK`], and then its entries as one field.
pub const SYMBOL: &str = "SAMOVAR_DECLARED";

/// What it starts with, by which tools find it in an image.
pub const MARK: [u8; 16] = *b"\x7fsamovar-decl-1\0";

/// In an image, this and then a name and a zero say that it needs that part of Samovar's runner.
pub const NEEDS: &str = "\x7fsamovar-needs ";

/// The same says that a crate was built from other source than the registry's.
pub const PATCHED: &str = "\x7fsamovar-patched ";

/// One declaration. A path is absolute, or relative to the folder in which the program starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    /// A variable's name and its fixed value.
    Fixed(&'a str, &'a str),
    /// A variable whose value the host gives.
    FromHost(&'a str),
    /// A file's path and its content, which cannot be changed.
    File(&'a str, &'a [u8]),
    /// A folder, which cannot be changed either.
    Folder(&'a str),
    /// The sealed folder.
    Sealed(Sealed<'a>),
    /// The program is a test, and sees its package and cargo's variables.
    Testing,
}

/// The folder that lasts from one run to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sealed<'a> {
    /// Where the program sees it.
    pub path: &'a str,
    /// The program's package. It keeps the host from giving one program another's folder.
    pub owner: &'a str,
    /// Whether every image of the signer can open it, and not this one alone.
    pub to_signer: bool,
}

/// The bytes for [`SYMBOL`].
pub fn encode<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> Vec<u8> {
    let add = |fields: Writer, entry| {
        let (kind, name, content) = match entry {
            Entry::Fixed(name, value) => (0, name, value.as_bytes()),
            Entry::FromHost(name) => (1, name, &[][..]),
            Entry::File(path, content) => (2, path, content),
            Entry::Folder(path) => (3, path, &[][..]),
            Entry::Sealed(it) => (4 + u64::from(it.to_signer), it.path, it.owner.as_bytes()),
            Entry::Testing => (6, "", &[][..]),
        };
        fields.number(kind).bytes(name).bytes(content)
    };
    Writer(MARK.into()).bytes(entries.into_iter().fold(Writer::default(), add).0).0
}

/// The entries in the field that follows the [`MARK`].
pub fn entries(field: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    let mut fields = Reader(field);
    std::iter::from_fn(move || {
        let (kind, name, content) = (fields.number()?, fields.text()?, fields.bytes()?);
        let text = || str::from_utf8(content).ok();
        Some(match kind {
            0 => Entry::Fixed(name, text()?),
            1 => Entry::FromHost(name),
            2 => Entry::File(name, content),
            3 => Entry::Folder(name),
            4 | 5 => Entry::Sealed(Sealed { path: name, owner: text()?, to_signer: kind == 5 }),
            6 => Entry::Testing,
            _ => return None,
        })
    })
}
