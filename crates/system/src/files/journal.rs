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
/// The least that a disk writes at once.
const SECTOR: u64 = 512;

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
            let opened = |mut it| platform.open(&key, number, &context, &mut it).then_some(it);
            let record = match file.record()?.map(|it| it.and_then(opened)) {
                Some(Some(record)) => record,
                None if intact > 0 => return Ok((journal, tree)),
                Some(None) if intact > 0 && file.was_never_written(intact)? => {
                    return Ok((journal, tree));
                }
                _ => return Err(damaged(intact)),
            };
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
        let mut writing = match (self.writing.take().filter(|it| it.bytes < it.limit), change) {
            (Some(writing), _) => writing,
            // On a full disk there may be room only for what is left.
            (None, Change::Remove(path)) => {
                return self.begin(platform, tree, Some(path)).map(|it| self.writing = Some(it));
            }
            (None, _) => self.begin(platform, tree, None)?,
        };
        append(platform, &writing.seal(platform, change.encode()))?;
        self.writing = Some(writing);
        Ok(())
    }

    /// Returns once all that `tree` holds is on the host's disk, if the host is honest.
    pub fn sync(&mut self, platform: &P, tree: &Tree) -> io::Result<()> {
        let writing = match self.writing.take() {
            Some(writing) => ask(platform, Op::SyncJournal, 0, &[]).map(|_| writing)?,
            None => self.begin(platform, tree, None)?,
        };
        self.writing = Some(writing);
        Ok(())
    }

    fn begin(
        &self,
        platform: &P,
        tree: &Tree,
        except: Option<&str>,
    ) -> io::Result<Writing<P::Key>> {
        let name = platform.new_key_name()?;
        let count = 1 + snapshot(tree, except).count() as u64;
        let mut pending = [MAGIC, &[VERSION], &name, &count.to_le_bytes()].concat();
        let mut writing = Writing {
            key: platform.key(&name, self.sealed.to_signer)?,
            context: [&pending, self.sealed.owner.as_bytes()].concat(),
            records: 0,
            bytes: 0,
            limit: 0,
        };
        ask(platform, Op::BeginJournal, 0, &[])?;
        for record in [Vec::new()].into_iter().chain(snapshot(tree, except).map(Change::encode)) {
            let record = writing.seal(platform, record);
            if pending.len() + record.len() > CHUNK {
                append(platform, &std::mem::take(&mut pending))?;
            }
            pending.extend(record);
        }
        append(platform, &pending)?;
        ask(platform, Op::InstallJournal, 0, &[])?;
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

/// The host must not choose an error that says something of the files, such as that one is absent.
fn ask(platform: &impl Platform, op: Op, number: u64, bytes: &[u8]) -> io::Result<Vec<u8>> {
    let answer = platform.ask(Request::new(op, &[number], bytes));
    answer.map(|it| it.bytes).map_err(|error| match error.kind() {
        ErrorKind::StorageFull | ErrorKind::ResourceBusy => error,
        _ => io::Error::other(error),
    })
}

fn append(platform: &impl Platform, bytes: &[u8]) -> io::Result<()> {
    ask(platform, Op::AppendJournal, 0, bytes).map(drop)
}

/// The changes that make `tree` from nothing. A folder sorts before all that it holds.
fn snapshot<'a>(tree: &'a Tree, except: Option<&str>) -> impl Iterator<Item = Change<'a>> {
    tree.nodes.iter().filter(move |it| Some(&**it.0) != except).flat_map(|(path, &node)| {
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
            let chunk = ask(self.platform, Op::ReadJournal, offset, &[])?;
            if chunk.is_empty() {
                return Ok(None);
            }
            self.buffer.extend(chunk);
        }
        self.taken += length as u64;
        Ok(Some(self.buffer.drain(..length).collect()))
    }

    /// `None` at the end, where a crash may have left part of a record. `Some(None)` if its length is wrong.
    fn record(&mut self) -> io::Result<Option<Option<Vec<u8>>>> {
        let Some(prefix) = self.take(PREFIX)? else { return Ok(None) };
        let [length, inverted] =
            [0, 4].map(|at| u32::from_le_bytes(std::array::from_fn(|it| prefix[at + it])));
        match usize::try_from(length) {
            Ok(size @ TAG..=CHUNK) if length == !inverted => Ok(self.take(size)?.map(Some)),
            _ => Ok(Some(None)),
        }
    }

    /// Whether a power cut explains the bad record that starts at `start` and has just been taken. The
    /// file then has only zeros from there on, or from the start of a sector in that record.
    fn was_never_written(&self, start: u64) -> io::Result<bool> {
        let mut offset = start.max((self.taken - 1) / SECTOR * SECTOR);
        loop {
            let chunk = ask(self.platform, Op::ReadJournal, offset, &[])?;
            if chunk.is_empty() || chunk.iter().any(|it| *it != 0) {
                return Ok(chunk.is_empty());
            }
            offset += chunk.len() as u64;
        }
    }
}
