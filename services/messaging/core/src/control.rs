//! Registering and logging in.

use std::collections::VecDeque;

use samovar_messaging_protocol::control::{Answer, MOST_AT_ONCE, Refusal, Registered, Request};
use samovar_messaging_protocol::routing::UserId;
use samovar_messaging_protocol::{Code, Key, encode, read};
use samovar_service::{Connection, Event, Failure, Outbox, Standing, Ticket};
use zeroize::Zeroizing;

use crate::server::Server;

/// For all servers together, so that their lineages fit in a frame.
const MOST_TAGS: usize = 3000;

/// Registrations that are not yet durable.
#[derive(Default)]
pub(crate) struct Desk(VecDeque<(Ticket, Connection, Vec<UserId>)>);

impl Desk {
    pub fn on_durable(&mut self, durable: Ticket, tag: u64, epoch: u64, out: &mut Outbox) {
        while let Some((_, connection, users)) = self.0.pop_front_if(|(it, ..)| *it <= durable) {
            out.send(connection, &encode(&Answer::Registered(Registered { users, tag, epoch })));
        }
    }

    fn is_serving(&self, connection: Connection) -> bool {
        self.0.iter().any(|(_, waiting, _)| *waiting == connection)
    }
}

impl Server {
    /// A client waits for each answer before its next request.
    pub fn on_control(
        &mut self,
        connection: Connection,
        event: Event,
        out: &mut Outbox,
    ) -> Result<(), Failure> {
        // A TLS session takes memory, so it is kept only as long as it has requests.
        out.treat(connection, Standing::Handshake);
        let Event::Data { bytes, .. } = event else { return Ok(()) };
        let answer = match read(bytes).filter(|_| !self.desk.is_serving(connection)) {
            Some((Request::Register { code, accounts }, []))
                if (1..=MOST_AT_ONCE).contains(&accounts.len()) =>
            {
                match self.admit(code.as_deref(), accounts.len()) {
                    Ok(priority) => {
                        let (ticket, users) =
                            self.accounts.add(&accounts, priority, &mut self.node, out)?;
                        self.desk.0.push_back((ticket, connection, users));
                        out.gauge("accounts", self.node.accounts().into());
                        return Ok(());
                    }
                    Err(refusal) => Answer::Refused(refusal),
                }
            }
            Some((Request::LogIn(users), [])) if (1..=MOST_AT_ONCE).contains(&users.len()) => {
                self.log_in(&users).unwrap_or_else(Answer::Refused)
            }
            _ => {
                out.close(connection);
                return Ok(());
            }
        };
        out.send(connection, &Zeroizing::new(encode(&answer)));
        if matches!(answer, Answer::Refused(_)) {
            out.close(connection);
        }
        Ok(())
    }

    /// Returns the highest priority of the new accounts.
    fn admit(&self, code: Option<&str>, accounts: usize) -> Result<u8, Refusal> {
        let known =
            |hash| self.manifest.codes.iter().find(|it| it.hash == hash).map(|it| it.priority);
        let priority = code.map_or(self.manifest.open_priority, |code| known(Code::hash_of(code)));
        let share = MOST_TAGS / self.shape.storage_servers().len();
        let has_tag = self.accounts.lineage().0.len() <= share;
        let room =
            if has_tag { self.shape.capacity(self.me) - self.node.accounts() as usize } else { 0 };
        priority
            .ok_or(Refusal::Code)
            .and_then(|it| if accounts <= room { Ok(it) } else { Err(Refusal::Full) })
    }

    fn log_in(&mut self, users: &[(UserId, Key)]) -> Result<Answer, Refusal> {
        let session = self.session.as_ref().filter(|_| self.links.are_whole());
        let session = session.ok_or(Refusal::NotNow)?;
        let log_in = |(user, secret): &(UserId, Key)| {
            let index = (self.shape.storage(*user) == self.me).then(|| self.shape.index(*user));
            let priority = index.and_then(|index| self.accounts.log_in(index, secret));
            priority.map(|priority| session.log_in(*user, priority)).ok_or(Refusal::Unknown)
        };
        let logins = users.iter().map(log_in).collect::<Result<_, _>>()?;
        Ok(Answer::LoggedIn {
            session: session.id,
            oldest: self.delivery.oldest(),
            next: self.epoch + 1,
            directory: self.directory.clone(),
            logins,
        })
    }
}
