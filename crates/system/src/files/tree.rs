//! Folders and files in the enclave's memory.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};

use super::super::fields::{Reader, Writer};
use super::LONGEST_PATH;

/// A file's number, which stays the same when it is renamed.
pub type Id = u64;

/// What a path names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Folder,
    File(Id),
}

/// A change to a tree. Paths are absolute, with no `.`, `..` or doubled or final slash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<'a> {
    Create(&'a str, Node),
    Write(Id, u64, &'a [u8]),
    SetLength(Id, u64),
    Rename(&'a str, &'a str),
    Remove(&'a str),
}

#[derive(Debug, Default)]
pub struct Content {
    pub bytes: Cow<'static, [u8]>,
    pub is_named: bool,
    /// A file that is removed lasts until it is closed.
    pub handles: usize,
}

#[derive(Debug, Default)]
pub struct Tree {
    /// Everything but the root.
    pub nodes: BTreeMap<String, Node>,
    pub contents: BTreeMap<Id, Content>,
    /// No number from this one on has been used.
    pub next_id: Id,
}

/// The folder that holds `path`.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map(|it| it.0).filter(|it| !it.is_empty()).unwrap_or("/")
}

/// The path of `name` in `folder`.
pub fn child(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}

/// `path` as seen from `folder`, if it is that or lies in it.
pub fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    match path.strip_prefix(folder.trim_end_matches('/'))? {
        "" => Some("/"),
        rest => rest.starts_with('/').then_some(rest),
    }
}

impl Tree {
    pub fn node(&self, path: &str) -> Option<Node> {
        if path == "/" { Some(Node::Folder) } else { self.nodes.get(path).copied() }
    }

    /// All that lies in a folder, however deep.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = (&String, &Node)> {
        let start = child(folder, "");
        self.nodes.range(start.clone()..).take_while(move |it| it.0.starts_with(&start))
    }

    /// Refuses a change that is impossible, and sets aside the memory for one that is not.
    pub fn prepare(&mut self, change: Change<'_>) -> io::Result<()> {
        let holds = |path| match self.node(parent(path)) {
            Some(Node::Folder) => Ok(()),
            Some(Node::File(_)) => Err(ErrorKind::NotADirectory),
            None => Err(ErrorKind::NotFound),
        };
        let is_empty =
            |path| self.below(path).next().map_or(Ok(()), |_| Err(ErrorKind::DirectoryNotEmpty));
        let outcome = match change {
            Change::Create(path, _) if self.node(path).is_some() => Err(ErrorKind::AlreadyExists),
            Change::Create(_, Node::File(id)) if self.contents.contains_key(&id) => {
                Err(ErrorKind::AlreadyExists)
            }
            Change::Create(path, _) => holds(path),
            Change::Write(id, offset, bytes) => {
                return self.reserve(id, offset.saturating_add(bytes.len() as u64));
            }
            Change::SetLength(id, length) => return self.reserve(id, length),
            Change::Remove("/") | Change::Rename("/", _) | Change::Rename(_, "/") => {
                Err(ErrorKind::ResourceBusy)
            }
            Change::Remove(path) => self.node(path).ok_or(ErrorKind::NotFound).and(is_empty(path)),
            Change::Rename(from, to) => match (self.node(from), self.node(to)) {
                (None, _) => Err(ErrorKind::NotFound),
                _ if from == to => Ok(()),
                (Some(Node::Folder), _) if within(to, from).is_some() => {
                    Err(ErrorKind::InvalidInput)
                }
                (Some(Node::Folder), Some(Node::File(_))) => Err(ErrorKind::NotADirectory),
                (Some(Node::File(_)), Some(Node::Folder)) => Err(ErrorKind::IsADirectory),
                _ if self
                    .below(from)
                    .any(|it| it.0.len() - from.len() + to.len() > LONGEST_PATH) =>
                {
                    Err(ErrorKind::InvalidFilename)
                }
                _ => holds(to).and(is_empty(to)),
            },
        };
        Ok(outcome?)
    }

    /// Makes a change that [`prepare`](Self::prepare) has passed.
    pub fn apply(&mut self, change: Change<'_>) {
        let index = |offset| usize::try_from(offset).unwrap_or(usize::MAX);
        match change {
            Change::Create(path, node) => {
                self.nodes.insert(path.into(), node);
                if let Node::File(id) = node {
                    self.contents.insert(id, Content { is_named: true, ..Content::default() });
                    self.next_id = self.next_id.max(id.saturating_add(1));
                }
            }
            Change::Write(id, offset, new) => {
                let bytes = self.contents.entry(id).or_default().bytes.to_mut();
                bytes.resize(bytes.len().max(index(offset) + new.len()), 0);
                bytes[index(offset)..][..new.len()].copy_from_slice(new);
            }
            Change::SetLength(id, length) => {
                let bytes = self.contents.entry(id).or_default().bytes.to_mut();
                bytes.resize(index(length), 0);
                bytes.shrink_to_fit();
            }
            Change::Rename(from, to) if from == to => {}
            Change::Rename(from, to) => {
                self.apply(Change::Remove(to));
                let moved: Vec<_> =
                    self.below(from).map(|it| it.0.clone()).chain([from.into()]).collect();
                for path in moved {
                    let node = self.nodes.remove(&path);
                    self.nodes.extend(node.map(|it| (format!("{to}{}", &path[from.len()..]), it)));
                }
            }
            Change::Remove(path) => {
                if let Some(Node::File(id)) = self.nodes.remove(path) {
                    self.release(id, |it| it.is_named = false);
                }
            }
        }
    }

    /// Takes a name or a handle from a file, which ends with the last of them.
    pub fn release(&mut self, id: Id, take: impl FnOnce(&mut Content)) {
        let Some(content) = self.contents.get_mut(&id) else { return };
        take(content);
        if !content.is_named && content.handles == 0 {
            self.contents.remove(&id);
        }
    }

    fn reserve(&mut self, id: Id, length: u64) -> io::Result<()> {
        let bytes = self.contents.get_mut(&id).ok_or(ErrorKind::NotFound)?.bytes.to_mut();
        let more = usize::try_from(length).unwrap_or(usize::MAX).saturating_sub(bytes.len());
        bytes.try_reserve(more).or_else(|_| bytes.try_reserve_exact(more)).map_err(|_| full())
    }
}

/// The error for a file that the heap has no room for.
pub fn full() -> io::Error {
    let why = "an enclave keeps its files in its heap, which is full; raise `heap-size` in \
               [package.metadata.fortanix-sgx]";
    io::Error::new(ErrorKind::StorageFull, why)
}

impl<'a> Change<'a> {
    pub fn encode(self) -> Vec<u8> {
        let (kind, numbers, first, second): (_, _, _, &[u8]) = match self {
            Self::Create(path, Node::Folder) => (0, [0, 0], path, &[]),
            Self::Create(path, Node::File(id)) => (1, [id, 0], path, &[]),
            Self::Write(id, offset, bytes) => (2, [id, offset], "", bytes),
            Self::SetLength(id, length) => (3, [id, length], "", &[]),
            Self::Rename(from, to) => (4, [0, 0], from, to.as_bytes()),
            Self::Remove(path) => (5, [0, 0], path, &[]),
        };
        Writer::default()
            .number(kind)
            .number(numbers[0])
            .number(numbers[1])
            .bytes(first)
            .bytes(second)
            .0
    }

    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut fields = Reader(bytes);
        let (kind, id, size) = (fields.number()?, fields.number()?, fields.number()?);
        let (path, bytes) = (fields.text()?, fields.bytes()?);
        Some(match kind {
            0 => Self::Create(path, Node::Folder),
            1 => Self::Create(path, Node::File(id)),
            2 => Self::Write(id, size, bytes),
            3 => Self::SetLength(id, size),
            4 => Self::Rename(path, str::from_utf8(bytes).ok()?),
            5 => Self::Remove(path),
            _ => return None,
        })
    }
}
