//! Live series, which have periods and keys and protect whole people.

use std::collections::BTreeMap;

use samovar_aggregate_mechanism::series::Live;
use samovar_aggregate_protocol::{Entry, MOST_ROWS_AT_ONCE, Part, Person, Request, SeriesRequest};

use crate::{
    Budget, Client, Credential, Design, Error, Name, Period, Series, Status, Taken, Token,
};

/// One row for [`Client::contribute`]. It has no `Debug`, as it is secret.
#[derive(Clone, Copy)]
pub struct Contribution<'a> {
    /// Whose row it is, among those for whom the token's holder sends. The holder's own is empty.
    pub user: &'a str,
    /// Its key, which is empty in a series that has none. A row whose key the series lacks is sent all
    /// the same, and counts only towards the cap. Holding it back would show the host its key.
    pub key: &'a str,
    /// Its value, which is not used if the series only counts.
    pub value: f64,
}

/// How many rows have been sent for each person of a series.
///
/// A host can make its server forget, and only a contributor who remembers keeps to the cap then. So
/// keep this for as long as the series runs. It has no keys or values.
pub type Sent = BTreeMap<Person, u32>;

impl Client {
    /// Creates a series, using the owner's credential.
    pub fn create_series(
        &mut self,
        owner: &Credential,
        name: &Name,
        design: Design,
    ) -> Result<Series, Error> {
        self.ask_about(SeriesRequest::Create { owner: owner.clone(), design, name: name.clone() })
    }

    /// Reads a series' design.
    pub fn series(&mut self, name: &Name) -> Result<Series, Error> {
        match self.ask_about(SeriesRequest::Read(name.clone())) {
            Err(error) if is_unknown_request(&error) => {
                Err(Error::Rejected(Status::NoStream.into()))
            }
            other => other,
        }
    }

    /// The names of all series, in order.
    pub fn list_series(&mut self) -> Result<Vec<Name>, Error> {
        let mut names = match self.ask(&Request::Series(SeriesRequest::List), Name::read_all) {
            Err(error) if is_unknown_request(&error) => Vec::new(),
            other => other?,
        };
        names.sort();
        Ok(names)
    }

    /// All periods that a series has published and still keeps. Reading costs no privacy.
    pub fn history(&mut self, series: &Series) -> Result<Vec<Period>, Error> {
        let (mut all, mut since) = (Vec::new(), i64::MIN);
        loop {
            let page = self.ask(
                &Request::Series(SeriesRequest::History { id: series.id, since }),
                Period::read_all,
            )?;
            let Some(last) = page.last().filter(|it| it.start >= since && it.start < i64::MAX)
            else {
                return Ok(all);
            };
            since = last.start + 1;
            all.extend(page);
        }
    }

    /// Reads a series in order to add to it, and fails if its budget for a person is above `limit`.
    pub fn open_series(&mut self, name: &Name, limit: Budget) -> Result<Series, Error> {
        let series = self.series(name)?;
        if !Live::is_within(series.design.plan(), limit) {
            self.opened.remove(&series.id);
            return Err(Error::SeriesOverLimit(series.name));
        }
        self.opened.insert(series.id, series.design.clone());
        Ok(series)
    }

    /// Adds rows to the open period of a series that this client has [opened](Self::open_series), and
    /// tells `each` what became of them, in order. `sent` counts a row before it leaves, so one whose
    /// outcome is unknown counts too. One that the server rejects or has no room for does not.
    pub fn contribute(
        &mut self,
        series: &Series,
        token: &Token,
        rows: &[Contribution<'_>],
        sent: &mut Sent,
        mut each: impl FnMut(Taken),
    ) -> Result<(), Error> {
        if self.opened.get(&series.id) != Some(&series.design) {
            return Err(Error::SeriesOverLimit(series.name.clone()));
        }
        let keys =
            rows.iter().map(|row| place_of(series, row.key)).collect::<Result<Vec<_>, _>>()?;
        for (rows, keys) in rows.chunks(MOST_ROWS_AT_ONCE).zip(keys.chunks(MOST_ROWS_AT_ONCE)) {
            self.connection.check()?;
            let entry = |(row, &key): (&Contribution, _)| {
                let person = token.person(&series.id, row.user);
                // A series that only counts takes a row whatever its value.
                let value = series.design.plan().bounds().map_or(0.0, |_| row.value);
                let count = sent.entry(person).or_default();
                let sent_before =
                    std::mem::replace(count, count.saturating_add(value.is_finite().into()));
                Entry { person, sent_before, key, value }
            };
            let rows: Vec<_> = rows.iter().zip(keys).map(entry).collect();
            let request = Request::Series(SeriesRequest::Add { id: series.id, rows: rows.clone() });
            let taken = self.ask(&request, Taken::read_all).inspect_err(|error| {
                if matches!(error, Error::Rejected(_)) {
                    rows.iter().for_each(|row| take_back(row, sent));
                }
            })?;
            if taken.len() != rows.len() {
                return Err(Error::OutcomeUnknown("the reply is for another batch".into()));
            }
            for (row, taken) in rows.iter().zip(taken) {
                if taken == Taken::NoRoom {
                    take_back(row, sent);
                }
                each(taken);
            }
        }
        Ok(())
    }

    /// Publishes the open period and ends the series, which stays readable unless it is removed.
    pub fn close_series(
        &mut self,
        owner: &Credential,
        series: &Series,
        remove: bool,
    ) -> Result<Series, Error> {
        self.ask_about(SeriesRequest::Close { owner: owner.clone(), id: series.id, remove })
    }

    fn ask_about(&mut self, request: SeriesRequest) -> Result<Series, Error> {
        self.ask(&Request::Series(request), Part::read_whole)
    }
}

/// Undoes the counting of a row that the enclave did not take, so that it can be sent again.
fn take_back(row: &Entry, sent: &mut Sent) {
    sent.entry(row.person).and_modify(|count| *count -= u32::from(row.value.is_finite()));
}

/// A folder may keep the image of a release that had no series.
fn is_unknown_request(error: &Error) -> bool {
    matches!(error, Error::Rejected(it) if it.status == Status::Invalid)
}

fn place_of(series: &Series, key: &str) -> Result<u32, Error> {
    let keys = series.design.keys();
    let place = (0..)
        .zip(keys)
        .find(|it| it.1 == key)
        .map(|it| it.0)
        .or((keys.is_empty() && key.is_empty()).then_some(0));
    place.or((!keys.is_empty() && !key.is_empty()).then_some(u32::MAX)).ok_or_else(|| {
        Error::NoSuchKey(if keys.is_empty() { "no key".into() } else { format!("one of {keys:?}") })
    })
}
