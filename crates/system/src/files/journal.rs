//! The sealed folder as the host keeps it: one file, with a sealed record of every change.
//!
//! The file starts with a header, which names its key and counts its first records. Those rebuild
//! the folder as it was when the file was begun. A record's nonce is its number, and the header is
//! authenticated with each, so the host can do nothing unnoticed but drop later records or bring
//! back an older file. Every run begins a new file under a new key before it writes, so no nonce is
//! used twice even then.

use std::io::{self, ErrorKind};

use super::super::declared::Sealed;
use super::super::wire::{CHUNK, Op, Request};
use super::tree::{Change, Node, Tree};
use super::{KeyName, Platform, TAG};

const MAGIC: &[u8] = b"samovar-sealed-folder ";
const VERSION: u8 = b'1';
const HEADER: usize = MAGIC.len() + 1 + size_of::<KeyName>() + 8;
/// A record starts with its length, and then with that inverted, so that damage there shows.
const PREFIX: usize = 8;

/// The most data in one record, which leaves room for the rest of it in one request.
pub const LONGEST_WRITE: usize = 32 << 10;

/// The file is begun again when it has grown to twice its first size and this much more.
const SLACK: u64 = 1 << 20;

pub struct Journal<P: Platform> {
    sealed: Sealed<'static>,
    /// `None` until this run has begun a file, and again after any failure to write.
    writing: Option<Writing<P::Key>>,
}

struct Writing<Key> {
    key: Key,
    context: Vec<u8>,
    records: u64,
    bytes: u64,
    limit: u64,
}

impl<P: Platform> Journal<P> {
    /// Reads the host's file, if there is one.
    pub fn open(platform: &P, sealed: Sealed<'static>) -> io::Result<(Self, Tree)> {
        platform.ask(Request::new(
            Op::OpenJournal,
            &[sealed.to_signer.into()],
            sealed.owner.as_bytes(),
        ))?;
        let (mut file, mut tree) =
            (Incoming { platform, buffer: Vec::new(), taken: 0 }, Tree::default());
        let journal = Self { sealed, writing: None };
        let Some(header) = file.take(HEADER)? else {
            return if file.buffer.is_empty() { Ok((journal, tree)) } else { Err(damaged(0)) };
        };
        let (name, first_records) = parse(&header)?;
        let (key, context) =
            (platform.key(&name, sealed.to_signer)?, [&header, sealed.owner.as_bytes()].concat());
        for number in 0.. {
            let intact = if number < first_records { 0 } else { file.taken };
            let Some(mut record) = file.record(intact)? else {
                return if number < first_records { Err(damaged(0)) } else { Ok((journal, tree)) };
            };
            if !platform.open(&key, number, &context, &mut record) {
                return Err(damaged(intact));
            }
            // The first record is empty. It is there so that the header is always checked.
            if number > 0 {
                let change = Change::decode(&record).ok_or_else(|| damaged(intact))?;
                tree.prepare(change)?;
                tree.apply(change);
            }
        }
        unreachable!("a file has fewer than 2^64 records")
    }

    /// Records a change that is about to be made to `tree`.
    pub fn record(&mut self, platform: &P, tree: &Tree, change: Change<'_>) -> io::Result<()> {
        let mut writing = match self.writing.take().filter(|it| it.bytes < it.limit) {
            Some(writing) => writing,
            None => self.begin(platform, tree)?,
        };
        append(platform, &writing.seal(platform, change.encode()))?;
        self.writing = Some(writing);
        Ok(())
    }

    /// Returns once all that `tree` holds is on the host's disk, if the host is honest.
    pub fn sync(&mut self, platform: &P, tree: &Tree) -> io::Result<()> {
        let writing = match self.writing.take() {
            Some(writing) => {
                platform.ask(Request::new(Op::SyncJournal, &[], &[])).map(|_| writing)?
            }
            None => self.begin(platform, tree)?,
        };
        self.writing = Some(writing);
        Ok(())
    }

    fn begin(&self, platform: &P, tree: &Tree) -> io::Result<Writing<P::Key>> {
        let name = platform.new_key_name()?;
        let count = 1 + snapshot(tree).count() as u64;
        let mut pending = [MAGIC, &[VERSION], &name, &count.to_le_bytes()].concat();
        let mut writing = Writing {
            key: platform.key(&name, self.sealed.to_signer)?,
            context: [&pending, self.sealed.owner.as_bytes()].concat(),
            records: 0,
            bytes: 0,
            limit: 0,
        };
        platform.ask(Request::new(Op::BeginJournal, &[], &[]))?;
        for record in [Vec::new()].into_iter().chain(snapshot(tree).map(Change::encode)) {
            let record = writing.seal(platform, record);
            if pending.len() + record.len() > CHUNK {
                append(platform, &std::mem::take(&mut pending))?;
            }
            pending.extend(record);
        }
        append(platform, &pending)?;
        platform.ask(Request::new(Op::InstallJournal, &[], &[]))?;
        Ok(Writing { limit: 2 * writing.bytes + SLACK, ..writing })
    }
}

impl<Key> Writing<Key> {
    fn seal(&mut self, platform: &impl Platform<Key = Key>, mut record: Vec<u8>) -> Vec<u8> {
        platform.seal(&self.key, self.records, &self.context, &mut record);
        let length = u32::try_from(record.len()).unwrap_or(u32::MAX);
        self.records += 1;
        self.bytes += (PREFIX + record.len()) as u64;
        [&length.to_le_bytes(), &(!length).to_le_bytes(), &record[..]].concat()
    }
}

fn append(platform: &impl Platform, bytes: &[u8]) -> io::Result<()> {
    platform.ask(Request::new(Op::AppendJournal, &[], bytes)).map(drop)
}

/// The changes that make `tree` from nothing. A folder sorts before all that it holds.
fn snapshot(tree: &Tree) -> impl Iterator<Item = Change<'_>> {
    tree.nodes.iter().flat_map(|(path, &node)| {
        let (id, bytes) = match node {
            Node::File(id) => (id, &*tree.contents[&id].bytes),
            Node::Folder => (0, &[][..]),
        };
        let chunks = bytes.chunks(LONGEST_WRITE).zip((0..).step_by(LONGEST_WRITE));
        // Its length comes first, so that reading it back takes no more memory than it has.
        let length =
            (bytes.len() > LONGEST_WRITE).then_some(Change::SetLength(id, bytes.len() as u64));
        let writes = chunks.map(move |(chunk, offset)| Change::Write(id, offset, chunk));
        [Change::Create(path, node)].into_iter().chain(length).chain(writes)
    })
}

fn parse(header: &[u8]) -> io::Result<(KeyName, u64)> {
    let [version, rest @ ..] = header.strip_prefix(MAGIC).ok_or_else(|| damaged(0))? else {
        return Err(damaged(0));
    };
    if *version != VERSION {
        let why =
            "the sealed folder was written by a later Samovar; build the program with that one";
        return Err(io::Error::new(ErrorKind::Unsupported, why));
    }
    let (name, count) = rest.split_first_chunk().ok_or_else(|| damaged(0))?;
    let count = count.try_into().map(u64::from_le_bytes).ok().filter(|it| *it > 0);
    Ok((*name, count.ok_or_else(|| damaged(0))?))
}

/// `intact` is the length of the file's start that makes a whole folder, if any does.
fn damaged(intact: u64) -> io::Error {
    let or_else = match intact {
        0 => "or move it away to start with an empty folder".into(),
        _ => format!("or cut its journal to {intact} bytes to keep the changes before the damage"),
    };
    let why = format!(
        "the sealed folder is damaged or altered, or was sealed on another machine; restore it from a backup, {or_else}"
    );
    io::Error::new(ErrorKind::InvalidData, why)
}

/// The host's file, as it is read.
struct Incoming<'a, P> {
    platform: &'a P,
    buffer: Vec<u8>,
    taken: u64,
}

impl<P: Platform> Incoming<'_, P> {
    /// `None` if fewer bytes are left.
    fn take(&mut self, length: usize) -> io::Result<Option<Vec<u8>>> {
        while self.buffer.len() < length {
            let offset = self.taken + self.buffer.len() as u64;
            let chunk = self.platform.ask(Request::new(Op::ReadJournal, &[offset], &[]))?.bytes;
            if chunk.is_empty() {
                return Ok(None);
            }
            self.buffer.extend(chunk);
        }
        self.taken += length as u64;
        Ok(Some(self.buffer.drain(..length).collect()))
    }

    /// `None` at the end. A crash may have left part of a record there, or zeros.
    fn record(&mut self, intact: u64) -> io::Result<Option<Vec<u8>>> {
        let mut is_after_zeros = false;
        while let Some(prefix) = self.take(PREFIX)? {
            let [length, inverted] =
                [0, 4].map(|at| u32::from_le_bytes(std::array::from_fn(|it| prefix[at + it])));
            match usize::try_from(length) {
                Ok(0) if inverted == 0 => is_after_zeros = true,
                Ok(size @ TAG..=CHUNK) if length == !inverted && !is_after_zeros => {
                    return self.take(size);
                }
                _ => return Err(damaged(intact)),
            }
        }
        Ok(None)
    }
}
