//! This crate is a blocking client for Samovar's private running totals.
//!
//! Contributors add values to a named stream in an attested enclave, and anyone can read the
//! stream's total with differentially private noise. A [`Client`] checks the server's evidence
//! before it sends anything.
//!
//! The client never sends a value twice and never reconnects. A value that is sent again counts as
//! a second value, and costs its contributor the privacy budget again.
//!
//! # Examples
//!
//! A stream's parameters can be examined without a server. [`Client::open`] makes this check
//! against the contributor's own limit:
//!
//! ```
//! use samovar_aggregate_client::{Budget, Mechanism, Parameters};
//!
//! // The stream takes up to 1,000 values, each clipped to between 0 and 20,000.
//! let parameters = Parameters::new(Mechanism::Blt, 1000, [0.0, 20_000.0], Budget::Rho(0.5))?;
//! assert!(parameters.is_within(Budget::Rho(1.0)));
//! assert!(!parameters.is_within(Budget::Rho(0.1)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This contributor connects to a server, adds one value and then adds a batch:
//!
//! ```no_run
//! use samovar_aggregate_client::{Budget, Client, Fate, Policy};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let policy = Policy::from_toml(&std::fs::read_to_string("pins.toml")?)?;
//! let mut client = Client::connect("example.org:8443", policy)?;
//! let stream = client.open(&"steps".parse()?, Budget::Rho(0.5))?;
//! let answer = client.add(&stream, 8200.0)?;
//! println!("{} ± {}", answer.sum, answer.std_error);
//! client.add_all(&stream, [7100.0, 950.0], |fate| assert!(matches!(fate, Fate::Added(_))))?;
//! # Ok(()) }
//! ```

mod adding;
mod connection;
mod error;
mod live;

use std::collections::BTreeMap;
use std::time::Duration;

pub use adding::Fate;
use connection::Connection;
pub use error::Error;
pub use live::{Contribution, Sent};
pub use samovar_aggregate_mechanism::series;
pub use samovar_aggregate_mechanism::{Answer, Budget, Mechanism, Parameters, Refusal};
pub use samovar_aggregate_protocol::{Credential, Name, Rejection, Status, Stream, Token};
pub use samovar_aggregate_protocol::{Design, Period, Series, Taken};
use samovar_aggregate_protocol::{Id, Invalid, Part, Request, SeriesRequest};
pub use samovar_attest::{Evidence, Policy};

/// A client with one attested connection to a server.
pub struct Client {
    connection: Connection,
    evidence: Evidence,
    /// What this connection's enclave has said of each stream.
    shown: BTreeMap<Id, Stream>,
    /// The limit under which each stream was opened.
    limits: BTreeMap<Id, Budget>,
    /// The series that were opened on this connection.
    opened: BTreeMap<Id, Design>,
}

impl Client {
    /// The time for which a client made by [`connect`](Self::connect) waits for a silent server.
    pub const PATIENCE: Duration = Duration::from_secs(60);

    /// The most that a stream may spend on a value, unless it was [opened](Self::open) with another
    /// limit. Its owner chooses its budget, and with a large one would read single values.
    pub const DEFAULT_LIMIT: Budget = Budget::Rho(0.5);

    /// Connects to `HOST:PORT`, and fails unless the server runs the private image and its evidence
    /// meets `policy`.
    ///
    /// A policy that names no enclave admits only simulated ones, whose measurements prove nothing
    /// anyway.
    pub fn connect(address: &str, policy: Policy) -> Result<Self, Error> {
        Self::connect_with_patience(address, policy, Self::PATIENCE)
    }

    /// Connects as [`connect`](Self::connect) does, but gives up whenever the server is silent for
    /// as long as `patience`.
    pub fn connect_with_patience(
        address: &str,
        policy: Policy,
        patience: Duration,
    ) -> Result<Self, Error> {
        let (connection, evidence) = Connection::open(address, policy, patience)?;
        Ok(Self {
            connection,
            evidence,
            shown: BTreeMap::new(),
            limits: BTreeMap::new(),
            opened: BTreeMap::new(),
        })
    }

    /// Returns the verified evidence that the server presented.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// Shows the token without which a server that other machines can reach takes no values.
    pub fn admit(&mut self, token: &Token) -> Result<(), Error> {
        self.ask(&Request::Admit(token.clone()), |_| Ok(()))
    }

    /// Reads a stream's parameters and latest answer. Reading costs no privacy.
    pub fn read(&mut self, name: &Name) -> Result<Stream, Error> {
        let stream: Stream = self.ask(&Request::Read(name.clone()), Part::read_whole)?;
        self.shown.insert(stream.id, stream.clone());
        Ok(stream)
    }

    /// Reads a stream in order to add to it, and fails if its privacy budget is above `limit`, the
    /// contributor's own limit.
    pub fn open(&mut self, name: &Name, limit: Budget) -> Result<Stream, Error> {
        let stream = self.read(name)?;
        self.limits.insert(stream.id, limit);
        self.check_limit(&stream).map(|()| stream)
    }

    fn check_limit(&self, stream: &Stream) -> Result<(), Error> {
        let limit = self.limits.get(&stream.id).copied().unwrap_or(Self::DEFAULT_LIMIT);
        match stream.parameters.is_within(limit) {
            true => Ok(()),
            false => Err(Error::OverLimit(Box::new(stream.clone()))),
        }
    }

    /// Lists every stream, in order of name.
    pub fn list(&mut self) -> Result<Vec<Stream>, Error> {
        self.ask(&Request::List, Part::read_all)
    }

    /// Creates a stream with the given name and parameters, using the owner's credential.
    pub fn create(
        &mut self,
        owner: &Credential,
        name: &Name,
        parameters: Parameters,
    ) -> Result<Stream, Error> {
        let (owner, name) = (owner.clone(), name.clone());
        self.ask(&Request::Create { owner, parameters, name }, Part::read_whole)
    }

    /// Ends a stream, which stays readable unless it is removed, and returns it as it ended.
    pub fn close(
        &mut self,
        owner: &Credential,
        stream: &Stream,
        remove: bool,
    ) -> Result<Stream, Error> {
        self.ask(&Request::Close { owner: owner.clone(), id: stream.id, remove }, Part::read_whole)
    }

    /// Only the stored log ties an id to its parameters across a restart, and whoever may upgrade
    /// the server can write that. So a stream from any other connection is read again first, which
    /// also shows whether it has lost values since.
    fn confirm(&mut self, stream: &Stream) -> Result<(), Error> {
        self.check_limit(stream)?;
        let earlier = self.shown.get(&stream.id).map(|it| it.last.count);
        if earlier.is_none_or(|count| count < stream.last.count) {
            self.read(&stream.name)?;
        }
        let shown = self.shown.get(&stream.id).filter(|it| it.parameters == stream.parameters);
        Error::check_count(shown.ok_or(Rejection::from(Status::NoStream))?, stream.last.count)
    }

    fn ask<T>(
        &mut self,
        request: &Request,
        read: fn(&[u8]) -> Result<T, Invalid>,
    ) -> Result<T, Error> {
        self.connection.check()?;
        let reply = self.connection.send(request).and_then(|()| self.connection.receive(read));
        let lost = |cause| match request {
            Request::Read(_)
            | Request::List
            | Request::Admit(_)
            | Request::Series(
                SeriesRequest::Read(_) | SeriesRequest::List | SeriesRequest::History { .. },
            ) => Error::Unreachable(cause),
            _ => Error::OutcomeUnknown(cause),
        };
        Ok(reply.map_err(lost)??)
    }
}
