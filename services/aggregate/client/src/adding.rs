//! Adding values, in batches that overlap.

use std::collections::VecDeque;

use samovar_aggregate_protocol::{Invalid, Outcome, Part, Request};
use zeroize::Zeroizing;

use crate::{Answer, Client, Error, Refusal, Stream};

/// Together 64 KiB, which a socket takes without the server reading. The server does not read from
/// a client that is behind with its replies, so with more both could wait for ever.
const BATCH: usize = 1024;
const BATCHES_IN_FLIGHT: usize = 8;

/// The outcome for one value that was passed to [`Client::add_all`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// The value was added, and this answer is stored on the server's disk.
    Added(Answer),
    /// The stream did not take the value.
    Refused(Refusal),
    /// The server turned down the whole batch that held the value.
    Rejected,
    /// The value was sent, and no reply came. Sending it again may add it twice.
    Unknown,
}

impl Client {
    /// Adds one value under the parameters in `stream`, and waits for the answer. Unless this client
    /// has [opened](Self::open) the stream, its budget must be within [`DEFAULT_LIMIT`](Self::DEFAULT_LIMIT).
    pub fn add(&mut self, stream: &Stream, value: f64) -> Result<Answer, Error> {
        self.confirm(stream)?;
        let values = Zeroizing::new([value.to_le_bytes()]);
        match self.ask(&Request::Add { id: stream.id, values: &*values }, Part::read_whole)? {
            Outcome { refusal: None, answer } => Ok(answer),
            Outcome { refusal: Some(refusal), .. } => Err(Error::Refused(refusal)),
        }
    }

    /// Adds values in order. `each` is told the fate of every value that was taken from `values`,
    /// in that order. No more are taken once the stream is full, a batch is rejected or the
    /// connection fails, and that is then the error; other values may have been added.
    pub fn add_all(
        &mut self,
        stream: &Stream,
        values: impl IntoIterator<Item = f64>,
        mut each: impl FnMut(Fate),
    ) -> Result<(), Error> {
        self.connection.check().and_then(|()| self.confirm(stream))?;
        let mut values = values.into_iter().fuse().map(f64::to_le_bytes);
        let mut batch = Zeroizing::new(Vec::with_capacity(BATCH));
        let (mut in_flight, mut outcome) = (VecDeque::new(), Ok(()));
        loop {
            while outcome.is_ok() && in_flight.len() < BATCHES_IN_FLIGHT {
                batch.clear();
                batch.extend(values.by_ref().take(BATCH));
                if batch.is_empty() {
                    break;
                }
                in_flight.push_back(batch.len());
                let sent = self.connection.send(&Request::Add { id: stream.id, values: &batch });
                outcome = sent.map_err(Error::OutcomeUnknown);
            }
            let Some(count) = in_flight.pop_front() else { return outcome };
            match self.connection.receive(|body| outcomes(body, count)) {
                Ok(Ok(outcomes)) => {
                    for Outcome { refusal, answer } in outcomes {
                        each(refusal.map_or(Fate::Added(answer), Fate::Refused));
                        if refusal == Some(Refusal::Full) && outcome.is_ok() {
                            outcome = Err(Error::Refused(Refusal::Full));
                        }
                    }
                }
                Ok(Err(rejection)) => {
                    (0..count).for_each(|_| each(Fate::Rejected));
                    outcome = outcome.and(Err(rejection.into()));
                }
                Err(cause) => {
                    (0..count + in_flight.iter().sum::<usize>()).for_each(|_| each(Fate::Unknown));
                    return Err(Error::OutcomeUnknown(cause));
                }
            }
        }
    }
}

fn outcomes(body: &[u8], count: usize) -> Result<Vec<Outcome>, Invalid> {
    let outcomes = Some(Outcome::read_all(body)?).filter(|all| all.len() == count);
    outcomes.ok_or_else(|| Invalid("the reply is for another batch".into()))
}
