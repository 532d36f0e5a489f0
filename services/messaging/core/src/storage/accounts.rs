//! The file `accounts-SERVER`. Each record is one registration:
//!
//! ```text
//! 2 | the mark before it (12) | stamp (96) | highest priority (1) | each account's public key (32)
//! 1 | the mark before it (12) | tag (8)    | highest priority (1) | each account's secret (16)
//! ```
//!
//! Format 1 is read only under a manifest of format 1, as nothing vouches for its tag.

use samovar_messaging_protocol::routing::{Node, Shape, UserId};
use samovar_messaging_protocol::{Key, Lineage, Manifest};
use samovar_service::{Event, Failure, Outbox, Ticket};

use super::lockers::{Lockers, public_key};
use super::registrar::{Registrar, Run, Seat, Stamp};
use super::unreadable;

const FORMAT: u8 = 2;

/// A number of accounts (4), and the tag of the last (8). A tag is one instance's, and each record
/// names the mark before it, so a mark stands for one whole history. Whatever is stored by an
/// account's index carries one, or a host could have it opened for a later holder of that index.
pub(crate) type Mark = [u8; 12];

pub(crate) struct Accounts {
    seat: Seat,
    file: String,
    reads_format_1: bool,
    /// Each account's highest priority.
    priorities: Vec<u8>,
    pub(super) lockers: Lockers,
    lineage: Lineage,
    /// The run that is being loaded, and its last stamp, which is checked when the run ends.
    loading: Option<(Run, Stamp)>,
    /// There once all are loaded.
    registrar: Option<Registrar>,
}

impl Accounts {
    pub fn new(me: usize, manifest: &Manifest, shape: &Shape) -> Self {
        Self {
            seat: Seat::new(me, shape),
            file: format!("accounts-{me}"),
            reads_format_1: manifest.format == 1,
            priorities: Vec::with_capacity(shape.capacity(me)),
            lockers: Lockers::new(shape.capacity(me)),
            lineage: Lineage::default(),
            loading: None,
            registrar: None,
        }
    }

    pub fn len(&self) -> usize {
        self.priorities.len()
    }

    pub fn is_loading(&self) -> bool {
        self.registrar.is_none()
    }

    /// It does not change once they are loaded.
    pub fn lineage(&self) -> &Lineage {
        &self.lineage
    }

    /// The tag of those that this instance makes.
    pub fn tag(&self) -> u64 {
        self.registrar.as_ref().map_or(0, |it| it.run.tag)
    }

    pub fn load(&self, out: &mut Outbox) {
        out.load(&self.file, 0..u64::MAX);
    }

    pub fn on_loaded(&mut self, event: Event, node: &mut Node) -> Result<(), Failure> {
        if let Event::Loaded { record, .. } = event {
            return self.take(record, node);
        }
        self.end_run()?;
        self.registrar = Some(Registrar::new(&self.seat, &self.mark())?);
        self.lineage.0.push((node.accounts(), self.tag()));
        Ok(())
    }

    /// The node has them at once. Whatever is stored about them later waits for this write.
    pub fn add(
        &mut self,
        secrets: &[Key],
        priority: u8,
        node: &mut Node,
        out: &mut Outbox,
    ) -> Result<(Ticket, Vec<UserId>), Failure> {
        let (keys, before) = (Vec::from_iter(secrets.iter().map(public_key)), self.mark());
        let content = [&[priority], keys.as_flattened()].concat();
        let stamp = self.registrar.as_mut().ok_or("the accounts are not loaded")?.stamp(&content);
        let (tag, accounts) = (self.tag(), keys.into_iter().zip(secrets));
        let users =
            accounts.map(|(key, it)| self.insert(tag, priority, key, Some(it.clone()), node));
        let users = users.collect::<Result<_, _>>()?;
        Ok((out.append(&self.file, &[&[FORMAT][..], &before, &stamp, &content].concat()), users))
    }

    /// The account's highest priority, if this is its secret.
    pub fn log_in(&mut self, index: usize, secret: &Key) -> Option<u8> {
        self.lockers.unlock(index, secret).then(|| self.priorities[index])
    }

    pub fn mark(&self) -> Mark {
        self.mark_at(self.priorities.len().try_into().expect("a shape has fewer users"))
    }

    /// Whether these accounts are those of `mark`, and perhaps more.
    pub fn follow(&self, mark: &Mark) -> bool {
        let count = u32::from_le_bytes(mark.as_chunks().0[0]);
        count as usize <= self.priorities.len() && self.mark_at(count) == *mark
    }

    fn mark_at(&self, count: u32) -> Mark {
        let tag = (count as usize).checked_sub(1).and_then(|last| self.lineage.tag(last));
        let mut mark = Mark::default();
        mark[..4].copy_from_slice(&count.to_le_bytes());
        mark[4..].copy_from_slice(&tag.unwrap_or(0).to_le_bytes());
        mark
    }

    fn take(&mut self, record: &[u8], node: &mut Node) -> Result<(), Failure> {
        let parts = record.split_first_chunk::<13>();
        let (&[format, before @ ..], rest) = parts.ok_or_else(|| unreadable(&self.file))?;
        if before != self.mark() {
            return Err(
                format!("{:?} is a mix of versions; restore it from a backup", self.file).into()
            );
        }
        match (format, rest.split_first_chunk(), rest.split_first_chunk::<9>()) {
            (FORMAT, Some((stamp, content @ [priority, keys @ ..])), _) => {
                let tag = self.follow_run(stamp, &before, content)?;
                let mut keys = keys.as_chunks().0.iter();
                keys.try_for_each(|key| self.insert(tag, *priority, *key, None, node).map(drop))
            }
            (1, _, Some((&[tag @ .., priority], secrets))) if self.reads_format_1 => {
                let tag = u64::from_le_bytes(tag);
                let mut keys = secrets.as_chunks().0.iter().map(|it| public_key(&(*it).into()));
                keys.try_for_each(|key| self.insert(tag, priority, key, None, node).map(drop))
            }
            _ => Err(unreadable(&self.file)),
        }
    }

    /// Returns the registration's tag.
    fn follow_run(&mut self, stamp: &Stamp, before: &Mark, content: &[u8]) -> Result<u64, Failure> {
        if self.loading.as_ref().is_some_and(|(run, _)| !run.is_signer_of(stamp)) {
            self.end_run()?;
        }
        let begin = || (Run::begin(stamp.as_chunks().0[0], &self.seat, before), *stamp);
        let (run, last) = self.loading.get_or_insert_with(begin);
        run.add(content);
        *last = *stamp;
        Ok(run.tag)
    }

    fn end_run(&mut self) -> Result<(), Failure> {
        match self.loading.take() {
            Some((run, stamp)) if !run.is_vouched_for_by(&stamp) => Err(format!(
                "{:?} has accounts that their server did not sign; restore it from a backup",
                self.file
            )
            .into()),
            _ => Ok(()),
        }
    }

    fn insert(
        &mut self,
        tag: u64,
        priority: u8,
        key: [u8; 32],
        secret: Option<Key>,
        node: &mut Node,
    ) -> Result<UserId, Failure> {
        if self.lineage.0.last().is_none_or(|(_, last)| *last != tag) {
            self.lineage.0.push((node.accounts(), tag));
        }
        let user = node.add_account(tag)?;
        self.priorities.push(priority);
        self.lockers.add(key, secret);
        Ok(user)
    }
}
