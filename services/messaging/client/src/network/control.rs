//! Registering and logging in, over attested TLS.

use samovar_attest::tls::{Clock, Verifier};
use samovar_client::{Attested, connect_attested};
use samovar_messaging_protocol::control::{Answer, LONGEST_FRAME, Refusal, Registered, Request};
use samovar_messaging_protocol::routing::UserId;
use samovar_messaging_protocol::{Directory, Key, Login, Manifest, Port, SessionId, encode, read};
use zeroize::Zeroizing;

use super::{failed, not_the_protocol, patience, read_frame, write_frame};
use crate::Error;

/// An attested connection to a storage server. Nothing is sent until the server has shown that it
/// is the one in the manifest.
pub struct Control {
    stream: Attested,
    address: String,
}

/// The result of logging users in. Its fields are those of [`Answer::LoggedIn`].
#[allow(missing_docs)]
pub struct Logins {
    pub session: SessionId,
    pub oldest: u64,
    pub next: u64,
    pub directory: Directory,
    pub logins: Vec<Login>,
}

impl Control {
    /// Connects to the server that has the number `server` in the manifest.
    pub fn connect(manifest: &Manifest, server: usize) -> Result<Self, Error> {
        let verifier = Verifier::new(manifest.policy_for_clients()).map_err(Error::usage)?;
        let address = manifest.address(server, Port::Control).map_err(Error::usage)?;
        let stream =
            connect_attested(&address, None, verifier, &Clock::system(), patience(manifest))
                .map_err(|cause| failed(&address, &cause.into()))?;
        Ok(Self { stream, address })
    }

    /// Creates accounts from their login secrets, or returns `None` if the server has no room.
    pub fn register(
        &mut self,
        code: Option<&str>,
        accounts: Vec<Key>,
    ) -> Result<Option<Registered>, Error> {
        let count = accounts.len();
        match self.ask(&Request::Register { code: code.map(String::from), accounts })? {
            Answer::Registered(made) if made.users.len() == count => Ok(Some(made)),
            Answer::Refused(Refusal::Full) => Ok(None),
            Answer::Refused(Refusal::Code) => Err(Error::Refused(
                "the cluster wants a valid registration code; get one from its operator",
            )),
            _ => Err(failed(&self.address, &not_the_protocol())),
        }
    }

    /// Logs users in, each with an account number and its login secret.
    pub fn log_in(&mut self, users: Vec<(UserId, Key)>) -> Result<Logins, Error> {
        let count = users.len();
        match self.ask(&Request::LogIn(users))? {
            Answer::LoggedIn { session, oldest, next, directory, logins }
                if logins.len() == count =>
            {
                Ok(Logins { session, oldest, next, directory, logins })
            }
            Answer::Refused(Refusal::NotNow) => Err(Error::unreachable("a server is missing")),
            Answer::Refused(Refusal::Unknown) => Err(Error::Refused(
                "the cluster does not have this account, so its data was lost or is another's; ask \
                 its operator, or register again in a new profile",
            )),
            _ => Err(failed(&self.address, &not_the_protocol())),
        }
    }

    fn ask(&mut self, request: &Request) -> Result<Answer, Error> {
        let mut frame = Zeroizing::new(Vec::new());
        write_frame(&mut self.stream, &Zeroizing::new(encode(request)))
            .and_then(|()| read_frame(&mut self.stream, LONGEST_FRAME, &mut frame))
            .and_then(|()| read(&frame).map(|(answer, _)| answer).ok_or_else(not_the_protocol))
            .map_err(|cause| failed(&self.address, &cause))
    }
}
