//! An enclave's files: those embedded in its image, a sealed folder, and `/tmp` in its memory.
//!
//! All are held in the heap. Only the sealed folder's changes leave the enclave, through its
//! journal. A test also sees its package, and whatever it writes there stays in memory.

mod journal;
mod package;
#[cfg(test)]
mod tests;
mod tree;

use std::io::{self, ErrorKind};

use super::declared::{Entry, Sealed};
use super::wire::{Answer, Request};
use journal::{Journal, LONGEST_WRITE};
use package::Package;
use tree::{Change, Id, Node, Tree, child, parent, within};

/// The folder for files that end with the enclave.
pub const SCRATCH: &str = "/tmp";

/// The bytes that sealing adds to a record.
pub const TAG: usize = 16;

const LONGEST_PATH: usize = 4096;

/// What the CPU derives a key from: ISVSVN, CPUSVN and a random KEYID.
pub type KeyName = [u8; 2 + 16 + 32];

/// What files need from the enclave around them.
pub trait Platform {
    /// A secret key.
    type Key;

    /// Asks the host, whose answer may be anything.
    fn ask(&self, request: Request<'_>) -> io::Result<Answer>;

    /// Names a key that has never been used, for the present security versions.
    fn new_key_name(&self) -> io::Result<KeyName>;

    /// The key of that name, which only this image or only its signer's can get.
    fn key(&self, name: &KeyName, to_signer: bool) -> io::Result<Self::Key>;

    /// Encrypts `record` and adds a tag, which also covers `context`.
    fn seal(&self, key: &Self::Key, nonce: u64, context: &[u8], record: &mut Vec<u8>);

    /// Undoes that, and returns whether the tag was right.
    fn open(&self, key: &Self::Key, nonce: u64, context: &[u8], record: &mut Vec<u8>) -> bool;
}

/// How to open a file.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "as in `std::fs::OpenOptions`")]
pub struct Mode {
    pub write: bool,
    pub truncate: bool,
    pub create: bool,
    pub create_new: bool,
}

/// An open file. It must be [closed](Files::close).
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    is_sealed: bool,
    node: Node,
    is_read_only: bool,
}

/// What is known of a file or a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Status {
    pub is_folder: bool,
    pub is_read_only: bool,
    pub size: u64,
}

/// Makes `path` absolute and plain, as seen from `folder`. There are no links, so `..` is simple.
pub fn resolve(folder: &str, path: &str) -> io::Result<String> {
    let start = if path.starts_with('/') { "/" } else { folder };
    let resolved = path.split('/').fold(start.to_owned(), |so_far, part| match part {
        "" | "." => so_far,
        ".." => parent(&so_far).into(),
        name => child(&so_far, name),
    });
    match path {
        "" => Err(ErrorKind::NotFound.into()),
        _ if resolved.len() > LONGEST_PATH || path.contains('\0') => {
            Err(ErrorKind::InvalidFilename.into())
        }
        _ => Ok(resolved),
    }
}

/// All of an enclave's files. Every path must come from [`resolve`].
pub struct Files<P: Platform> {
    platform: P,
    plain: Tree,
    /// `None` unless the program is a test.
    package: Option<Package>,
    /// The sealed folder's path, and its declaration.
    sealed: Option<(String, Sealed<'static>)>,
    /// The sealed folder, once it has been read.
    unsealed: Option<(Journal<P>, Tree)>,
    /// Why it could not be read. It is not tried again, or a host could hide one file and show the next.
    refusal: Option<(ErrorKind, String)>,
}

impl<P: Platform> Files<P> {
    /// The files that `entries` declare, for a program that starts in the folder `start`.
    pub fn new(
        platform: P,
        entries: impl Iterator<Item = Entry<'static>>,
        start: &str,
    ) -> io::Result<Self> {
        let mut files = Self {
            platform,
            plain: Tree::default(),
            package: None,
            sealed: None,
            unsealed: None,
            refusal: None,
        };
        [SCRATCH, start].into_iter().for_each(|it| files.add(it, Node::Folder));
        for entry in entries {
            match entry {
                Entry::Folder(path) => files.add(&resolve(start, path)?, Node::Folder),
                Entry::File(path, bytes) => {
                    let id = files.plain.next_id;
                    files.add(&resolve(start, path)?, Node::File(id));
                    files.plain.contents.entry(id).and_modify(|it| it.bytes = bytes.into());
                }
                Entry::Sealed(sealed) => {
                    let path = resolve(start, sealed.path)?;
                    files.add(&path, Node::Folder);
                    files.sealed = Some((path, sealed));
                }
                Entry::Testing => {
                    files.package =
                        Some(if start == "/" { Package::default() } else { Package::at(start) })
                }
                Entry::Fixed(..) | Entry::FromHost(_) => {}
            }
        }
        Ok(files)
    }

    fn add(&mut self, path: &str, node: Node) {
        if self.plain.node(path).is_none() {
            self.add(parent(path), Node::Folder);
            self.plain.apply(Change::Create(path, node));
        }
    }

    /// Opens a file, or a folder so that it can be synced.
    pub fn open(&mut self, path: &str, mode: Mode) -> io::Result<Handle> {
        let (is_sealed, inner) = self.locate(path)?;
        let is_read_only = self.is_read_only(is_sealed, path);
        let node = match self.tree(is_sealed).node(inner) {
            Some(_) if mode.create_new => return Err(ErrorKind::AlreadyExists.into()),
            Some(Node::Folder) if mode.write => return Err(ErrorKind::IsADirectory.into()),
            None if !mode.create && !mode.create_new => return Err(self.absent(is_sealed, path)),
            _ if mode.write && is_read_only => return Err(read_only(path)),
            Some(node) => node,
            None => {
                let node = Node::File(self.tree(is_sealed).next_id);
                self.change(is_sealed, Change::Create(inner, node)).map(|()| node)?
            }
        };
        let handle = Handle { is_sealed, node, is_read_only };
        if let Node::File(id) = node {
            if let Some(package) = self.package.as_mut().filter(|_| !is_sealed) {
                package.load(&self.platform, &mut self.plain, id)?;
            }
            if mode.truncate && self.status_of(handle).size > 0 {
                self.set_length(handle, 0)?;
            }
            self.tree(is_sealed).contents.entry(id).and_modify(|it| it.handles += 1);
        }
        Ok(handle)
    }

    /// Ends the use of a handle.
    pub fn close(&mut self, handle: Handle) {
        if let Node::File(id) = handle.node {
            self.tree(handle.is_sealed).release(id, |it| it.handles -= 1);
        }
    }

    /// The bytes of a file from `offset` on.
    pub fn read(&mut self, handle: Handle, offset: u64) -> io::Result<&[u8]> {
        let bytes = &self.tree(handle.is_sealed).contents[&file(handle)?].bytes;
        Ok(usize::try_from(offset).ok().and_then(|it| bytes.get(it..)).unwrap_or_default())
    }

    /// Writes the start of `bytes`, and returns how many that were.
    pub fn write(&mut self, handle: Handle, offset: u64, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(LONGEST_WRITE)];
        if !bytes.is_empty() {
            self.change(handle.is_sealed, Change::Write(file(handle)?, offset, bytes))?;
        }
        Ok(bytes.len())
    }

    /// Cuts a file, or extends it with zeros.
    pub fn set_length(&mut self, handle: Handle, length: u64) -> io::Result<()> {
        self.change(handle.is_sealed, Change::SetLength(file(handle)?, length))
    }

    /// In the sealed folder, makes every change so far durable. No other file lasts.
    pub fn sync(&mut self, handle: Handle) -> io::Result<()> {
        let unsealed = self.unsealed.as_mut().filter(|_| handle.is_sealed);
        unsealed.map_or(Ok(()), |(journal, tree)| journal.sync(&self.platform, tree))
    }

    /// The status of what a path names.
    pub fn status(&mut self, path: &str) -> io::Result<Status> {
        let (is_sealed, inner) = self.locate(path)?;
        let node = self.tree(is_sealed).node(inner).ok_or_else(|| self.absent(is_sealed, path))?;
        Ok(self.status_of(Handle {
            is_sealed,
            node,
            is_read_only: self.is_read_only(is_sealed, path),
        }))
    }

    /// The status of an open file.
    pub fn status_of(&mut self, Handle { is_sealed, node, is_read_only }: Handle) -> Status {
        let Node::File(id) = node else { return Status { is_folder: true, is_read_only, size: 0 } };
        let unfetched = self.package.as_ref().filter(|_| !is_sealed).and_then(|it| it.size(id));
        let size = unfetched.unwrap_or(self.tree(is_sealed).contents[&id].bytes.len() as u64);
        Status { is_folder: false, is_read_only, size }
    }

    /// The names in a folder, in order.
    pub fn list(&mut self, path: &str) -> io::Result<Vec<String>> {
        if !self.status(path)?.is_folder {
            return Err(ErrorKind::NotADirectory.into());
        }
        let (is_sealed, inner) = self.locate(path)?;
        let own = self.tree(is_sealed).below(inner).filter(|it| parent(it.0) == inner);
        Ok(own.filter_map(|it| it.0.rsplit('/').next()).map(String::from).collect())
    }

    /// Makes a folder, in one that exists.
    pub fn create_folder(&mut self, path: &str) -> io::Result<()> {
        if self.status(path).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let (is_sealed, inner) = self.locate_writable(path)?;
        self.change(is_sealed, Change::Create(inner, Node::Folder))
    }

    /// Removes a file or an empty folder, which must be of the kind that is expected.
    pub fn remove(&mut self, path: &str, is_folder: bool) -> io::Result<()> {
        match (self.status(path)?.is_folder, is_folder) {
            (true, false) => Err(ErrorKind::IsADirectory.into()),
            (false, true) => Err(ErrorKind::NotADirectory.into()),
            _ => {
                let (is_sealed, inner) = self.locate_writable(path)?;
                self.change(is_sealed, Change::Remove(inner))
            }
        }
    }

    /// Renames in one step, replacing what was there.
    pub fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        let ((is_sealed, from), (to_sealed, to)) =
            (self.locate_writable(from)?, self.locate_writable(to)?);
        if is_sealed != to_sealed {
            return Err(ErrorKind::CrossesDevices.into());
        }
        if let Some(package) = self.package.as_mut().filter(|_| !is_sealed) {
            package.reach_below(&self.platform, &mut self.plain, from)?;
        }
        self.change(is_sealed, Change::Rename(from, to))
    }

    /// Whether a path is in the sealed folder, and what it is in its tree.
    fn locate<'a>(&mut self, path: &'a str) -> io::Result<(bool, &'a str)> {
        let inner =
            self.sealed.as_ref().and_then(|(root, sealed)| Some((within(path, root)?, *sealed)));
        match (inner, &mut self.package) {
            (Some((_, sealed)), _) if self.unsealed.is_none() => {
                if let Some((kind, why)) = &self.refusal {
                    return Err(io::Error::new(*kind, why.clone()));
                }
                let opened = Journal::open(&self.platform, sealed);
                self.refusal = opened.as_ref().err().map(|it| (it.kind(), it.to_string()));
                self.unsealed = Some(opened?);
            }
            (None, Some(package)) => package.reach(&self.platform, &mut self.plain, path)?,
            _ => {}
        }
        Ok(inner.map_or((false, path), |it| (true, it.0)))
    }

    fn locate_writable<'a>(&mut self, path: &'a str) -> io::Result<(bool, &'a str)> {
        let (is_sealed, inner) = self.locate(path)?;
        if self.is_read_only(is_sealed, path) {
            Err(read_only(path))
        } else {
            Ok((is_sealed, inner))
        }
    }

    fn tree(&mut self, is_sealed: bool) -> &mut Tree {
        self.unsealed.as_mut().filter(|_| is_sealed).map_or(&mut self.plain, |it| &mut it.1)
    }

    /// The journal comes first, so a change that the host refuses is not made.
    fn change(&mut self, is_sealed: bool, change: Change<'_>) -> io::Result<()> {
        self.tree(is_sealed).prepare(change)?;
        if let Some((journal, tree)) = self.unsealed.as_mut().filter(|_| is_sealed) {
            let lasts = match change {
                Change::Write(id, ..) | Change::SetLength(id, _) => tree.contents[&id].is_named,
                _ => true,
            };
            if lasts {
                journal.record(&self.platform, tree, change)?;
            }
        }
        self.tree(is_sealed).apply(change);
        Ok(())
    }

    fn is_read_only(&self, is_sealed: bool, path: &str) -> bool {
        !is_sealed && self.package.is_none() && within(path, SCRATCH).is_none()
    }

    fn absent(&self, is_sealed: bool, path: &str) -> io::Error {
        if !self.is_read_only(is_sealed, path) {
            return ErrorKind::NotFound.into();
        }
        let why = format!(
            "{path:?} is not in the enclave; to embed it, add it to `files` in [package.metadata.samovar]"
        );
        io::Error::new(ErrorKind::NotFound, why)
    }
}

fn file(handle: Handle) -> io::Result<Id> {
    match handle.node {
        Node::File(id) => Ok(id),
        Node::Folder => Err(ErrorKind::IsADirectory.into()),
    }
}

fn read_only(path: &str) -> io::Error {
    let why = format!(
        "the enclave cannot change {path:?}; name a folder as `sealed` in [package.metadata.samovar] and \
         write there, or use {SCRATCH} for what need not last"
    );
    io::Error::new(ErrorKind::PermissionDenied, why)
}
