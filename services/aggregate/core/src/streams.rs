//! The streams, and what each request does to them.

use std::collections::BTreeMap;

use samovar_aggregate_mechanism::{Answer, Parameters, Seed, Total};
use samovar_aggregate_protocol::{
    Id, Invalid, MOST_STREAMS, Name, Outcome, Part, Request, Status, Stream,
};
use samovar_service::random;

use crate::log::Record;

#[derive(Default)]
pub struct Streams {
    ids: BTreeMap<Name, Id>,
    entries: BTreeMap<Id, Entry>,
}

struct Entry {
    stream: Stream,
    /// Made for this instance's first value.
    total: Option<Total>,
}

impl Streams {
    /// By name.
    pub fn all(&self) -> impl ExactSizeIterator<Item = Stream> {
        self.ids.values().map(|id| self.entries[id].stream.clone())
    }

    pub fn has(&self, name: &Name) -> bool {
        self.ids.contains_key(name)
    }

    /// Makes a change that was logged, or is about to be.
    pub fn apply(&mut self, record: &Record) -> Result<(), Invalid> {
        let unknown = || Invalid("it is about a stream that does not exist".into());
        match record {
            Record::Stream(stream) => {
                self.ids.insert(stream.name.clone(), stream.id);
                self.entries.insert(stream.id, Entry { stream: stream.clone(), total: None });
            }
            Record::Answer(id, answer) => {
                self.entries.get_mut(id).ok_or_else(unknown)?.stream.last = *answer;
            }
            Record::Removed(id) => {
                self.ids.remove(&self.entries.remove(id).ok_or_else(unknown)?.stream.name);
            }
        }
        Ok(())
    }

    /// Appends the body of the reply, and returns the change that is to be logged and applied.
    pub fn answer(
        &mut self,
        request: Request,
        reply: &mut Vec<u8>,
    ) -> Result<Option<Record>, Status> {
        match request {
            Request::Read(name) => {
                self.entries[self.ids.get(&name).ok_or(Status::NoStream)?].stream.write(reply);
            }
            Request::Admit(_) | Request::Series(_) => {}
            Request::List => self.all().for_each(|stream| stream.write(reply)),
            Request::Add { id, values } => return self.entry(&id)?.add(values, reply),
            Request::Create { parameters, name, .. } => {
                let stream = self.create(name, parameters)?;
                stream.write(reply);
                return Ok(Some(Record::Stream(stream)));
            }
            Request::Close { id, remove, .. } => {
                let stream = Stream { closed: true, ..self.entry(&id)?.stream.clone() };
                stream.write(reply);
                return Ok(Some(if remove { Record::Removed(id) } else { Record::Stream(stream) }));
            }
        }
        Ok(None)
    }

    fn entry(&mut self, id: &Id) -> Result<&mut Entry, Status> {
        self.entries.get_mut(id).ok_or(Status::NoStream)
    }

    fn create(&self, name: Name, parameters: Parameters) -> Result<Stream, Status> {
        if self.ids.contains_key(&name) {
            return Err(Status::Exists);
        }
        if self.ids.len() >= MOST_STREAMS {
            return Err(Status::TooMany);
        }
        Ok(Stream { id: random(), name, parameters, closed: false, last: Answer::default() })
    }
}

impl Entry {
    fn add(&mut self, values: &[[u8; 8]], reply: &mut Vec<u8>) -> Result<Option<Record>, Status> {
        let Stream { id, ref parameters, closed, last, .. } = self.stream;
        if closed {
            return Err(Status::Closed);
        }
        let total =
            self.total.get_or_insert_with(|| Total::new(parameters, Seed::new(random()), last));
        reply.reserve_exact(values.len() * Outcome::LEN);
        for value in values {
            // A refusal shows in the count, which is public.
            let refusal = total.add(f64::from_le_bytes(*value)).err();
            Outcome { refusal, answer: total.last() }.write(reply);
        }
        Ok((total.last().count != last.count).then(|| Record::Answer(id, total.last())))
    }
}
