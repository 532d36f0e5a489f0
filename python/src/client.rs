//! One attested connection. Other Python threads run while it waits for the server.

use std::sync::Mutex;
use std::time::Duration;

use pyo3::prelude::*;
use samovar_aggregate_client::{
    Budget, Client, Contribution, Credential, Design, Error, Fate, Policy, Refusal, Sent, Taken,
    Token,
};

use crate::arguments::{self, GivenBudget, GivenParameters, Plan, parse};
use crate::arrays::{read, write_answer, write_lines};
use crate::described::{Evidence, Series, Stream};
use crate::errors::{UnreachableError, failed, invalid};

/// The outcome of each value or row that was sent, what goes with them, and what ended the sending.
type Sending<T> = (Vec<&'static str>, T, Option<PyErr>);

/// A client, until it is closed.
#[pyclass(frozen, module = "samovar._native")]
pub struct Connection {
    client: Mutex<Option<Client>>,
    token: Option<Token>,
    /// Whether the policy pinned the server's settings.
    #[pyo3(get)]
    pins_settings: bool,
}

fn credential(text: &str) -> PyResult<Credential> {
    Credential::from_text(text).map_err(|cause| invalid(format!("owner: {cause}")))
}

fn limit(given: GivenBudget) -> PyResult<Budget> {
    match given {
        (None, None, None) => Ok(Client::DEFAULT_LIMIT),
        _ => arguments::budget(given).map_err(|_| {
            invalid("give a limit either as max_rho, or as both max_epsilon and max_delta")
        }),
    }
}

impl Connection {
    fn ask<T: Send>(
        &self,
        py: Python<'_>,
        request: impl FnOnce(&mut Client) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        py.detach(|| match self.client.lock().as_deref_mut() {
            Ok(Some(client)) => request(client).map_err(failed),
            _ => Err(UnreachableError::new_err("this client is closed; connect again")),
        })
    }

    fn token(&self) -> PyResult<&Token> {
        let missing = || invalid("a series knows people by the token; give it to connect()");
        self.token.as_ref().ok_or_else(missing)
    }
}

#[pymethods]
impl Connection {
    #[new]
    fn new(
        py: Python<'_>,
        address: &str,
        policy: &str,
        allow_simulated: bool,
        token: Option<&str>,
        timeout: f64,
    ) -> PyResult<Self> {
        let mut policy =
            Policy::from_toml(policy).map_err(|it| invalid(format!("policy: {it}")))?;
        policy.allow_simulated |= allow_simulated;
        let token = token.map(Token::from_text).transpose();
        let token = token.map_err(|cause| invalid(format!("token: {cause}")))?;
        if !(1e-3..=1e9).contains(&timeout) {
            return Err(invalid("give a timeout from 0.001 to 1e9 seconds"));
        }
        let pins_settings = policy.settings_hash.is_some();
        let client = py.detach(|| {
            let patience = Duration::from_secs_f64(timeout);
            let mut client = Client::connect_with_patience(address, policy, patience)?;
            token.iter().try_for_each(|it| client.admit(it)).map(|()| client)
        });
        Ok(Self { client: Some(client.map_err(failed)?).into(), token, pins_settings })
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(self.client.lock().map(|mut it| it.take())));
    }

    fn evidence(&self, py: Python<'_>) -> PyResult<Evidence> {
        self.ask(py, |client| Ok(client.evidence().into()))
    }

    fn create_stream(
        &self,
        py: Python<'_>,
        owner: &str,
        name: &str,
        parameters: GivenParameters,
    ) -> PyResult<Stream> {
        let (owner, name) = (credential(owner)?, parse(name)?);
        let parameters = arguments::parameters(parameters)?;
        self.ask(py, |client| client.create(&owner, &name, parameters).map(Into::into))
    }

    fn stream(&self, py: Python<'_>, name: &str) -> PyResult<Stream> {
        let name = parse(name)?;
        self.ask(py, |client| client.read(&name).map(Into::into))
    }

    fn list_streams(&self, py: Python<'_>) -> PyResult<Vec<Stream>> {
        self.ask(py, |client| Ok(client.list()?.into_iter().map(Into::into).collect()))
    }

    fn add(
        &self,
        py: Python<'_>,
        name: &str,
        limit: GivenBudget,
        seen: u64,
        values: &[u8],
    ) -> PyResult<Sending<Vec<u8>>> {
        let (name, limit) = (parse(name)?, self::limit(limit)?);
        self.ask(py, |client| {
            let stream = client.open(&name, limit)?;
            Error::check_count(&stream, seen)?;
            let (mut outcomes, mut answers) = (Vec::new(), Vec::new());
            let ended = client.add_all(&stream, read(values, f64::from_ne_bytes), |fate| {
                outcomes.push(match fate {
                    Fate::Added(answer) => {
                        write_answer(answer, &mut answers);
                        "added"
                    }
                    Fate::Refused(Refusal::Full) => "full",
                    Fate::Refused(Refusal::NotFinite) => "missing",
                    Fate::Rejected => "not_added",
                    Fate::Unknown => "unknown",
                });
            });
            Ok((outcomes, answers, ended.err().map(failed)))
        })
    }

    fn close_stream(
        &self,
        py: Python<'_>,
        owner: &str,
        name: &str,
        remove: bool,
    ) -> PyResult<Stream> {
        let (owner, name) = (credential(owner)?, parse(name)?);
        self.ask(py, |client| {
            let stream = client.read(&name)?;
            client.close(&owner, &stream, remove).map(Into::into)
        })
    }

    fn create_series(
        &self,
        py: Python<'_>,
        owner: &str,
        name: &str,
        plan: &Plan,
        every: &str,
        keys: Vec<String>,
    ) -> PyResult<Series> {
        let (owner, name) = (credential(owner)?, parse(name)?);
        let design = Design::new(plan.0, parse(every)?, keys).map_err(invalid)?;
        self.ask(py, |client| client.create_series(&owner, &name, design).map(Series))
    }

    fn series(&self, py: Python<'_>, name: &str) -> PyResult<Series> {
        let name = parse(name)?;
        self.ask(py, |client| client.series(&name).map(Series))
    }

    fn open_series(&self, py: Python<'_>, name: &str, limit: GivenBudget) -> PyResult<Series> {
        let (name, limit) = (parse(name)?, self::limit(limit)?);
        self.ask(py, |client| client.open_series(&name, limit).map(Series))
    }

    fn list_series(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.ask(py, |client| Ok(client.list_series()?.iter().map(ToString::to_string).collect()))
    }

    /// Returns what the server will know each user by.
    fn people(&self, series: &Series, users: Vec<String>) -> PyResult<Vec<[u8; 16]>> {
        let token = self.token()?;
        Ok(users.iter().map(|user| token.person(&series.0.id, user)).collect())
    }

    /// Sends rows of a user, a key and a value, and returns the counts of `sent` as they then are.
    fn contribute(
        &self,
        py: Python<'_>,
        series: &Series,
        rows: Vec<(String, String, f64)>,
        mut sent: Sent,
    ) -> PyResult<Sending<Sent>> {
        let (token, mut outcomes) = (self.token()?, Vec::new());
        let rows: Vec<_> = rows
            .iter()
            .map(|(user, key, value)| Contribution { user, key, value: *value })
            .collect();
        let ended = self.ask(py, |client| {
            client.contribute(&series.0, token, &rows, &mut sent, |taken| {
                outcomes.push(match taken {
                    Taken::Added => "added",
                    Taken::NotFinite => "missing",
                    Taken::OverTheCap => "over_the_cap",
                    Taken::NoRoom => "no_room",
                });
            })
        });
        Ok((outcomes, sent, ended.err()))
    }

    /// Returns the start of each published period, and then the lines of one key after another.
    fn history(
        &self,
        py: Python<'_>,
        series: &Series,
        whole: bool,
    ) -> PyResult<(Vec<i64>, Vec<u8>)> {
        let (periods, mut lines) = (self.ask(py, |client| client.history(&series.0))?, Vec::new());
        for key in 0..series.0.design.width() {
            let of_key = periods.iter().map(|it| it.lines.get(key).copied().unwrap_or_default());
            write_lines(of_key, whole, &mut lines);
        }
        Ok((periods.iter().map(|it| it.start).collect(), lines))
    }

    fn close_series(
        &self,
        py: Python<'_>,
        owner: &str,
        name: &str,
        remove: bool,
    ) -> PyResult<Series> {
        let (owner, name) = (credential(owner)?, parse(name)?);
        self.ask(py, |client| {
            let series = client.series(&name)?;
            client.close_series(&owner, &series, remove).map(Series)
        })
    }
}
