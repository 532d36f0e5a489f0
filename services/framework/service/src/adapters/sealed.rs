//! Storage that the host can neither read nor alter.
//!
//! ```text
//! generation (16) | least (8) | the record, encrypted under the data key
//! ```
//!
//! Its label is the first two fields, its index and its file's name. A file gets a random
//! `generation` when it is begun or replaced, and `least` is how many records it had then.
//!
//! Of a record that [the service has encrypted](Sealed::sealing_only_heads_of), only the head is,
//! with the length of the rest in its label:
//!
//! ```text
//! generation (16) | least (8) | 255 | the length of the next field (1) | the head, encrypted | the rest
//! ```

use std::collections::BTreeMap;

use samovar_trust::DataKey;

use super::pass_on;
use crate::{Action, Connection, Event, Level, Outbox, Service, Sink, Ticket, Time, random};

/// Encrypts every record. The service fails, rather than see a record that was altered, moved or
/// taken from another file, or part of a `replace`.
///
/// Until the service has seen a record of a file, the host can still show it as it was at an
/// earlier time, or not at all; and where the service has appended to such a file, it can show
/// either history's record at each index.
///
/// To append to a file, first replace it, or load some of it and wait for the end.
pub struct Sealed<S> {
    /// The service within.
    pub inner: S,
    books: Books,
}

struct Books {
    key: DataKey,
    is_never_appended: fn(&str) -> bool,
    is_expendable: fn(&str) -> bool,
    is_self_sealed: fn(&str) -> bool,
    files: BTreeMap<String, Tail>,
    loads: BTreeMap<Ticket, Load>,
}

/// How much of a record is sealed, if the service has encrypted the rest.
const HEAD: usize = 96;

/// No data key's ciphertext begins with this.
const HEAD_ONLY: u8 = 255;

type Origin = [u8; 24];

/// Where a file's next record goes.
struct Tail {
    origin: Origin,
    records: u64,
}

struct Load {
    file: String,
    origin: Option<Origin>,
    /// How many records the file is known to have.
    known: u64,
    /// Whether the file has been written since, so that this load's end says nothing of it.
    overtaken: bool,
}

impl Tail {
    fn begin(least: u64) -> Self {
        let mut origin: Origin = random();
        origin[16..].copy_from_slice(&least.to_le_bytes());
        Self { origin, records: 0 }
    }
}

fn least(origin: Origin) -> u64 {
    u64::from_le_bytes(origin.as_chunks().0[2])
}

fn label(origin: &Origin, index: u64, file: &str) -> Vec<u8> {
    [origin, &index.to_le_bytes()[..], file.as_bytes()].concat()
}

fn label_of_head(label: &[u8], rest: &[u8]) -> Vec<u8> {
    [label, &[HEAD_ONLY], &(rest.len() as u64).to_le_bytes()].concat()
}

fn damaged(file: &str, how: impl std::fmt::Display) -> String {
    format!("cannot open the stored file {file:?}: {how}")
}

impl<S: Service> Sealed<S> {
    /// `key` is the deployment's, from [`Runtime::data_key`](crate::Runtime::data_key).
    pub fn new(inner: S, key: DataKey) -> Self {
        Self {
            inner,
            books: Books {
                key,
                is_never_appended: |_| false,
                is_expendable: |_| false,
                is_self_sealed: |_| false,
                files: BTreeMap::new(),
                loads: BTreeMap::new(),
            },
        }
    }

    /// Keeps nothing in memory for files of these names, so that there may be any number of them.
    /// Each load of one then stands alone, and may show it as it was at any time.
    pub fn never_appending_to(mut self, names: fn(&str) -> bool) -> Self {
        self.books.is_never_appended = names;
        self
    }

    /// Lets the service outlive damage to files of these names, to which it must
    /// [never append](Self::never_appending_to). It gets an empty record for what cannot be opened.
    pub fn surviving_damage_to(mut self, names: fn(&str) -> bool) -> Self {
        self.books.is_expendable = names;
        self
    }

    /// Seals only the length and the first 96 bytes of each record in files of these names. The service
    /// must itself encrypt and authenticate the rest, which is then not done twice.
    pub fn sealing_only_heads_of(mut self, names: fn(&str) -> bool) -> Self {
        self.books.is_self_sealed = names;
        self
    }

    fn translate(&mut self, now: Time, event: Event, out: &mut Outbox) -> Result<(), String> {
        match event {
            // The host has set that file aside, and has said so.
            Event::Loaded { ticket, record: [], .. } if self.books.may_lose(ticket) => {}
            Event::Loaded { ticket, index, record } => {
                let (head, rest) = match self.books.open(ticket, index, record) {
                    Err(cause) if self.books.may_lose(ticket) => {
                        out.log(Level::Error, LOST, &[("cause", &cause)]);
                        Default::default()
                    }
                    opened => opened?,
                };
                let joined = (!rest.is_empty()).then(|| [&head, rest].concat());
                self.tell(
                    now,
                    Event::Loaded { ticket, index, record: joined.as_ref().unwrap_or(&head) },
                    out,
                );
                return Ok(());
            }
            Event::LoadEnded { ticket, records } => {
                let may_lose = self.books.may_lose(ticket);
                match self.books.end(ticket, records) {
                    Err(cause) if may_lose => {
                        out.log(Level::Error, LOST, &[("cause", &cause)]);
                        self.tell(now, Event::Loaded { ticket, index: records, record: &[] }, out);
                    }
                    ended => ended?,
                }
            }
            _ => {}
        }
        self.tell(now, event, out);
        Ok(())
    }

    fn tell(&mut self, now: Time, event: Event, out: &mut Outbox) {
        let mut seal = Seal { books: &mut self.books, out: out.sink };
        self.inner.on(now, event, &mut Outbox::new(&mut seal));
    }
}

impl<S: Service> Service for Sealed<S> {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        self.translate(now, event, out).unwrap_or_else(|cause| out.fail(cause));
    }
}

const MIXED: &str = "it is cut short, or is a mix of versions; restore it from a backup";
const LOST: &str = "a damaged record was passed over";
const UNASKED: &str = "the host answered a load that was not asked for";

impl Books {
    fn may_lose(&self, ticket: Ticket) -> bool {
        self.loads.get(&ticket).is_some_and(|load| (self.is_expendable)(&load.file))
    }

    /// Returns what was sealed, and what follows it.
    fn open<'a>(
        &mut self,
        ticket: Ticket,
        index: u64,
        stored: &'a [u8],
    ) -> Result<(samovar_trust::Zeroizing<Vec<u8>>, &'a [u8]), String> {
        let Load { file, origin: seen, .. } = self.loads.get_mut(&ticket).ok_or(UNASKED)?;
        let parts = stored.split_first_chunk().filter(|(it, _)| *seen.get_or_insert(**it) == **it);
        let (origin, sealed) = parts.ok_or_else(|| damaged(file, MIXED))?;
        let label = label(origin, index, file);
        let (label, (sealed, rest)) = match sealed {
            [HEAD_ONLY, len, both @ ..] if (self.is_self_sealed)(file) => {
                let parts =
                    both.split_at_checked((*len).into()).ok_or_else(|| damaged(file, MIXED))?;
                (label_of_head(&label, parts.1), parts)
            }
            _ => (label, (sealed, &[][..])),
        };
        self.key.decrypt(&label, sealed).map(|it| (it, rest)).map_err(|cause| damaged(file, cause))
    }

    fn end(&mut self, ticket: Ticket, records: u64) -> Result<(), String> {
        let Load { file, origin, known, overtaken } = self.loads.remove(&ticket).ok_or(UNASKED)?;
        let tail = match origin {
            Some(origin) if records < least(origin).max(known) => {
                return Err(damaged(&file, MIXED));
            }
            Some(origin) => Tail { origin, records },
            None if records == 0 => Tail::begin(0),
            None => return Ok(()),
        };
        if !overtaken && !(self.is_never_appended)(&file) {
            self.files.entry(file).or_insert(tail);
        }
        Ok(())
    }

    fn restart(&mut self, file: &str, tail: Option<Tail>) {
        self.loads.values_mut().for_each(|load| load.overtaken |= load.file == file);
        match tail {
            Some(tail) => self.files.insert(file.into(), tail),
            None => self.files.remove(file),
        };
    }

    fn seal(&mut self, file: &str, record: &[u8]) -> Result<Vec<u8>, String> {
        let unknown = || format!("the service must load the file {file:?} before appending to it");
        let tail = self.files.get_mut(file).ok_or_else(unknown)?;
        let label = label(&tail.origin, tail.records, file);
        let encrypt =
            |label: &[u8], plain| self.key.encrypt(label, plain).map_err(|cause| cause.to_string());
        let stored = match record.split_at_checked(HEAD).filter(|_| (self.is_self_sealed)(file)) {
            Some((head, rest)) => {
                let head = encrypt(&label_of_head(&label, rest), head)?;
                let len = u8::try_from(head.len()).expect("a nonce and a tag are short");
                [&tail.origin[..], &[HEAD_ONLY, len], &head, rest].concat()
            }
            None => [&tail.origin[..], &encrypt(&label, record)?].concat(),
        };
        tail.records = tail.records.saturating_add(1);
        if tail.records >= least(tail.origin) && (self.is_never_appended)(file) {
            self.files.remove(file);
        }
        Ok(stored)
    }
}

struct Seal<'a> {
    books: &'a mut Books,
    out: &'a mut dyn Sink,
}

impl Sink for Seal<'_> {
    fn act(&mut self, action: Action<'_>) {
        match action {
            Action::Load { ticket, file, .. } => {
                let tail = self.books.files.get(file);
                let (origin, known) = (tail.map(|it| it.origin), tail.map_or(0, |it| it.records));
                let load = Load { file: file.into(), origin, known, overtaken: false };
                self.books.loads.insert(ticket, load);
            }
            Action::Replace { file, records, .. } => {
                self.books.restart(file, Some(Tail::begin(records)));
            }
            Action::Remove { file, .. } => self.books.restart(file, None),
            Action::Append { ticket, file, record } => {
                return match self.books.seal(file, record) {
                    Ok(record) => self.out.act(Action::Append { ticket, file, record: &record }),
                    Err(cause) => self.out.fail(cause),
                };
            }
            _ => {}
        }
        self.out.act(action);
    }

    fn is_open(&self, connection: Connection) -> bool {
        self.out.is_open(connection)
    }

    pass_on!();
}
