//! The live series, their file, and what each request does to them.

mod book;
mod record;

use std::collections::BTreeMap;

use samovar_aggregate_protocol::{
    Id, Invalid, MOST_SERIES, Name, Part, Series, SeriesRequest, Status,
};
use samovar_service::{Outbox, Ticket, Time, random};

use book::Book;
use record::Change;

pub const FILE: &str = "series";

/// In all open series together.
const MOST_PEOPLE: usize = 500_000;

/// After this many bytes of changes, the file is replaced by the present state.
const MOST_APPENDED: usize = 16 << 20;

#[derive(Default)]
pub struct Shelf {
    books: BTreeMap<Id, Book>,
    /// Since this instance replaced the file, if it has.
    appended: Option<usize>,
    /// The latest write, until the server takes it.
    pub written: Option<Ticket>,
}

impl Shelf {
    pub fn load(&mut self, record: &[u8]) -> Result<(), Invalid> {
        self.apply(&Change::from_bytes(record)?)
    }

    fn apply(&mut self, change: &Change) -> Result<(), Invalid> {
        let unknown = || Invalid("it is about a series that does not exist".into());
        match change {
            Change::Series(series) => {
                let book = self.books.entry(series.id).or_insert_with(|| Book::new(series.clone()));
                book.series.closed = series.closed;
                book.people.retain(|_, _| !series.closed);
                Ok(())
            }
            Change::Open { id, period, so_far, people } => {
                self.books.get_mut(id).ok_or_else(unknown)?.apply_open(*period, so_far, people)
            }
            Change::Published { id, period, sums } => {
                self.books.get_mut(id).ok_or_else(unknown)?.apply_published(*period, sums)
            }
            Change::Removed(id) => self.books.remove(id).map(drop).ok_or_else(unknown),
        }
    }

    fn commit(&mut self, change: &Change, out: &mut Outbox) {
        self.apply(change).unwrap_or_else(|cause| out.fail(cause));
        let record = change.to_bytes();
        match self.appended.as_mut().filter(|it| **it < MOST_APPENDED) {
            Some(appended) => {
                (*appended, self.written) =
                    (*appended + record.len(), Some(out.append(FILE, &record)))
            }
            None => self.replace(out),
        }
    }

    fn replace(&mut self, out: &mut Outbox) {
        let mut changes = self.books.values().flat_map(Book::changes);
        let count = self.books.values().map(Book::number_of_changes).sum();
        let records =
            (0..count).map(|_: usize| changes.next().expect("they were counted").to_bytes());
        (self.appended, self.written) = (Some(0), Some(out.replace(FILE, records)));
    }

    /// What was loaded may not have reached the disk yet, and must before it is shown.
    pub fn start(&mut self, out: &mut Outbox) {
        if !self.books.is_empty() {
            self.replace(out);
        }
    }

    /// Publishes each period that has ended by the host's clock. Those that passed while no server ran
    /// can hold no rows, and are left out.
    pub fn advance(&mut self, date: Time, out: &mut Outbox) {
        let present = |book: &Book| book.series.design.every().period(date.seconds().cast_signed());
        while let Some(book) = self
            .books
            .values_mut()
            .find(|it| !it.series.closed && (it.period < present(it) || !it.is_coarse))
        {
            let change = match book.period < present(book) {
                true if book.has_begun => book.publish(),
                _ => book.checkpoint(book.period.max(present(book)), Vec::new()),
            };
            self.commit(&change, out);
        }
    }

    pub fn is_running(&self) -> bool {
        self.books.values().any(|it| !it.series.closed)
    }

    pub fn stop(&mut self, out: &mut Outbox) {
        while let Some(change) = self.books.values_mut().find(|it| it.is_coarse).map(Book::save) {
            self.commit(&change, out);
        }
    }

    pub fn named(&self, name: &Name) -> Option<&Series> {
        self.books.values().map(|it| &it.series).find(|it| it.name == *name)
    }

    pub fn answer(
        &mut self,
        request: SeriesRequest,
        reply: &mut Vec<u8>,
        out: &mut Outbox,
    ) -> Result<(), Status> {
        self.advance(out.date(), out);
        match request {
            SeriesRequest::Read(name) => self.named(&name).ok_or(Status::NoStream)?.write(reply),
            SeriesRequest::List => self.books.values().for_each(|it| it.series.name.write(reply)),
            SeriesRequest::History { id, since } => self.book(&id)?.write_history(since, reply),
            SeriesRequest::Add { id, rows } => {
                let room =
                    MOST_PEOPLE.saturating_sub(self.books.values().map(|it| it.people.len()).sum());
                let book =
                    Some(self.book(&id)?).filter(|it| !it.series.closed).ok_or(Status::Closed)?;
                book.add(&rows, room, reply).inspect(|change| self.commit(change, out));
            }
            SeriesRequest::Create { name, .. } if self.named(&name).is_some() => {
                return Err(Status::Exists);
            }
            SeriesRequest::Create { .. } if self.books.len() >= MOST_SERIES => {
                return Err(Status::TooMany);
            }
            SeriesRequest::Create { design, name, .. } => {
                let series = Series { id: random(), name, design, closed: false, published: 0 };
                series.write(reply);
                self.commit(&Change::Series(series), out);
                self.advance(out.date(), out);
            }
            SeriesRequest::Close { id, remove, .. } => {
                let book = self.book(&id)?;
                (!book.series.closed)
                    .then(|| book.publish())
                    .inspect(|change| self.commit(change, out));
                let series = Series { closed: true, ..self.book(&id)?.series.clone() };
                series.write(reply);
                self.commit(
                    &if remove { Change::Removed(id) } else { Change::Series(series) },
                    out,
                );
            }
        }
        Ok(())
    }

    fn book(&mut self, id: &Id) -> Result<&mut Book, Status> {
        self.books.get_mut(id).ok_or(Status::NoStream)
    }
}
