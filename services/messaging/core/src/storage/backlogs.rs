//! The files `backlog-SERVER-BORN-BATCH`, each for one generation and one batch of accounts.
//!
//! Records `2n` and `2n + 1` are the two parts of the backlog of the batch's `n`th account:
//!
//! ```text
//! 3 | through (8) | lost (8) | mark (12) | the generation's key (32) | salt (16) | the part | tag (16)
//! 3                                                                     if the account has none
//! ```
//!
//! `through` is the last epoch that was folded in, and `lost` the last whose mail was damaged, or 0.

use std::collections::BTreeMap;
use std::ops::Range;

use samovar_messaging_protocol::TAG;
use samovar_messaging_protocol::routing::{Backlog, Shape, Wiped};
use samovar_service::{Outbox, Ticket};

use super::lockers::Sealer;
use super::{Accounts, MAIL_FILES};

const FORMAT: u8 = 3;
const HEAD: usize = 77;

/// About how much a fold holds in the enclave at once.
pub(crate) const BATCH_BYTES: usize = 4 << 20;

/// One account's backlog, opened.
pub(super) struct Held {
    /// Each has room for a tag after it.
    parts: [Wiped; 2],
    pub through: u64,
    pub lost: u64,
}

impl Held {
    pub fn parts(&mut self) -> [&mut [u8]; 2] {
        self.parts.each_mut().map(|it| it.split_last_chunk_mut::<TAG>().expect("it has room").0)
    }
}

pub(super) struct BacklogFiles {
    me: usize,
    pub backlog: Backlog,
    /// Accounts in a batch, which is a whole number of the groups that mail is stored in.
    pub batch: usize,
}

impl BacklogFiles {
    pub fn new(me: usize, shape: &Shape, group: usize) -> Self {
        let backlog = Backlog::of(shape);
        let for_each = backlog.lens().iter().sum::<usize>() + backlog.epochs * shape.mailbox_len();
        Self { me, backlog, batch: group * (BATCH_BYTES / (group * for_each)).max(1) }
    }

    fn name(&self, born: u64, batch: usize) -> String {
        format!("{}{}-{born}-{batch}", MAIL_FILES[2], self.me)
    }

    pub fn empty(&self) -> Held {
        Held { parts: self.backlog.lens().map(|len| Wiped::zeros(len + TAG)), through: 0, lost: 0 }
    }

    /// Loads those of some accounts, which must be of one batch.
    pub fn load(&self, born: u64, accounts: Range<usize>, out: &mut Outbox) -> Ticket {
        let first = 2 * (accounts.start % self.batch) as u64;
        out.load(
            &self.name(born, accounts.start / self.batch),
            first..first + 2 * accounts.len() as u64,
        )
    }

    /// Opens a batch's record of that number into `all`. Nothing, if it is damaged.
    pub fn read(
        &self,
        (batch, number): (usize, u64),
        record: &[u8],
        accounts: &mut Accounts,
        all: &mut BTreeMap<usize, Held>,
    ) -> Option<()> {
        let (place, part) =
            (usize::try_from(number / 2).ok().filter(|it| *it < self.batch)?, number % 2 == 1);
        let rest = record.strip_prefix(&[FORMAT])?;
        let Some((&through, rest)) = rest.split_first_chunk() else {
            return rest.is_empty().then_some(());
        };
        let (&lost, rest) = rest.split_first_chunk()?;
        let (_, rest) = rest.split_first_chunk().filter(|(mark, _)| accounts.follow(mark))?;
        let (&public, rest) = rest.split_first_chunk()?;
        let (&salt, sealed) = rest.split_first_chunk()?;
        let (index, through) = (batch * self.batch + place, u64::from_le_bytes(through));
        let held = all.entry(index).or_insert_with(|| self.empty());
        let sealer = Sealer { public, salt: Some(salt) };
        accounts.lockers.open(
            index,
            &sealer,
            (through, part.into()),
            sealed,
            held.parts()[usize::from(part)],
        )?;
        (held.through, held.lost) = (through, u64::from_le_bytes(lost));
        Some(())
    }

    /// Replaces a batch's file with these, or removes it if there are none.
    pub fn store(
        &self,
        (born, batch): (u64, usize),
        mut all: BTreeMap<usize, Held>,
        accounts: &mut Accounts,
        out: &mut Outbox,
    ) {
        let Some(last) = all.keys().last() else { return self.remove(born, batch, out) };
        let (first, mark) = (batch * self.batch, accounts.mark());
        let records = 2 * (last + 1 - first);
        let record = |number: usize| {
            let (index, part) = (first + number / 2, number % 2 == 1);
            let Some(Held { parts, through, lost }) = all.get_mut(&index) else {
                return vec![FORMAT];
            };
            let bytes = &mut parts[usize::from(part)];
            let salt = accounts.lockers.seal_afresh(index, (*through, part.into()), bytes);
            let mut record = Vec::with_capacity(HEAD + bytes.len());
            let key = &accounts.lockers.sealer.public;
            for field in [
                &[FORMAT][..],
                &through.to_le_bytes(),
                &lost.to_le_bytes(),
                &mark,
                key,
                &salt,
                bytes,
            ] {
                record.extend_from_slice(field);
            }
            record
        };
        out.replace(&self.name(born, batch), (0..records).map(record));
    }

    pub fn remove(&self, born: u64, batch: usize, out: &mut Outbox) {
        out.remove(&self.name(born, batch));
    }
}
