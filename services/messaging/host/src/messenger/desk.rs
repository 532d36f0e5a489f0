//! Where a command takes its requests: to the profile's agent, or if none runs to a client of its own.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::thread;
use std::time::{Duration, Instant};

use samovar_command::{Error, Result, tell};
use samovar_messaging_client::{
    self as client, Client, Notice, Recipient, has_passphrase, is_in_use,
};
use serde::de::DeserializeOwned;

use super::profile::Profile;
use super::requests::{Presence, Request, View};
use super::{error, socket};

/// How long to wait for another command to finish with the profile.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) enum Desk {
    Own(Box<Client>),
    Agent(BufReader<UnixStream>),
}

impl Desk {
    /// An agent that is just starting has the profile and no socket yet, so this waits for either.
    pub fn open(profile: &Profile) -> Result<Self> {
        let (folder, start, mut passphrase) = (profile.folder()?, Instant::now(), None);
        loop {
            if let Some(desk) = Self::of_agent(profile)? {
                return Ok(desk);
            }
            let (is_new, is_late) =
                (!has_passphrase(&folder).map_err(error)?, start.elapsed() > PATIENCE);
            if !is_in_use(&folder) {
                let given = passphrase.take().map_or_else(|| profile.passphrase(is_new), Ok)?;
                match Client::open_with(&folder, &given) {
                    Err(client::Error::InUse(_)) => passphrase = Some(given),
                    opened => {
                        if is_new && opened.is_ok() {
                            tell(format_args!(
                                "{} is now encrypted with that passphrase",
                                folder.display()
                            ));
                        }
                        return opened.map(|it| Self::Own(it.into())).map_err(error);
                    }
                }
            } else if is_late {
                return Err(error(client::Error::InUse(folder)));
            }
            thread::sleep(Duration::from_millis(50));
        }
    }

    pub fn of_agent(profile: &Profile) -> Result<Option<Self>> {
        Ok(socket::connect(&profile.folder()?).map(|it| Self::Agent(BufReader::new(it))))
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        let answer = match self {
            Self::Own(client) => request.perform(client, &Presence::default()).map_err(error)?,
            Self::Agent(stream) => {
                let answer = socket::send(stream.get_ref(), &request)
                    .and_then(|()| socket::receive::<socket::Answer>(stream));
                let gone = |cause| {
                    Error::failed(format!("the agent does not answer ({cause}); start it again"))
                };
                answer.map_err(gone)?.map_err(Error::usage)?
            }
        };
        serde_json::from_value(answer)
            .map_err(|_| Error::failed("the agent is of another release; start it again"))
    }

    pub fn view(&mut self) -> Result<View> {
        self.ask(Request::View)
    }

    pub fn find(&mut self, who: &str) -> Result<Recipient> {
        self.ask(Request::Find(who.into()))
    }

    pub fn mark_read(&mut self, shown: Vec<Notice>) -> Result<()> {
        if shown.is_empty() { Ok(()) } else { self.ask(Request::MarkRead(shown)) }
    }
}
