//! What an instance does for its deployer.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use samovar_events_protocol::manage::{
    Channel, Command, FREEZE, LONGEST_MESSAGE, Phase, Reply, Snapshot,
};
use samovar_events_protocol::{Backlog, Cipher, End, Endpoint, Keys, Role, Side, decode, encode};
use zeroize::Zeroizing;

use super::{Connection, Core, Platform};
use crate::module::sender;
use crate::{Application, Outputs};

pub(super) struct Session {
    channel: Channel,
    /// The last command's counter, and the reply, which is given again if it is asked again.
    last: Option<(u64, Vec<u8>)>,
}

type Answer = Result<Reply, String>;

impl<A: Application + ?Sized> Core<A> {
    /// Returns whether the instance has obeyed a command. From then on, its deployer's keys cannot
    /// be changed.
    pub fn is_claimed(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.last.is_some())
    }

    /// Sets the fresh keys that the instance shares only with its deployer, unless it [is
    /// claimed](Self::is_claimed).
    pub fn set_keys(&mut self, keys: &Keys) {
        if !self.is_claimed() {
            self.session = Some(Session { channel: Channel::new(keys), last: None });
        }
    }

    /// Carries out a sealed command and returns the sealed reply, if the command is authentic and
    /// not stale.
    pub fn manage(
        &mut self,
        now: u64,
        frame: &[u8],
        platform: &mut dyn Platform,
    ) -> Option<Vec<u8>> {
        let session = self.session.as_ref()?;
        let (counter, text) = session.channel.open(Side::From, frame)?;
        match &session.last {
            Some((last, reply)) if counter <= *last => {
                return (counter == *last).then(|| reply.clone());
            }
            _ => {}
        }
        let command = decode(&text).ok_or("it does not know the command; build it again".into());
        let answer = command.and_then(|(command, _)| self.obey(now, command, platform));
        let session = self.session.as_mut()?;
        let mut reply = session.channel.seal(Side::To, counter, &answer);
        if reply.len() > LONGEST_MESSAGE {
            // The first was never sent, so its nonce is unused.
            let refusal =
                Answer::Err("its answer is over 4 MiB; keep less state, or give less".into());
            reply = session.channel.seal(Side::To, counter, &refusal);
        }
        session.last = Some((counter, reply.clone()));
        Some(reply)
    }

    fn obey(&mut self, now: u64, command: Command, platform: &mut dyn Platform) -> Answer {
        use Phase::{Frozen, Held, Restored, Retired, Running, Started};
        match (command, self.phase) {
            (Command::Describe, _) => return Ok(Reply::Names(self.names.clone())),
            (Command::Status, phase) => {
                let ends = self
                    .connections
                    .iter()
                    .map(|(number, it)| (*number, (it.mark, it.end.progress())));
                return Ok(Reply::Status { phase, ends: ends.collect() });
            }
            (Command::Probe { on }, _) => return Ok(Reply::Probes(platform.probe(on))),
            (Command::Retire, Frozen(_) | Retired) => {
                self.phase = Retired;
                self.connections.clear();
            }
            (_, Retired) => return Err("it has been retired".into()),
            (Command::Connect { connection, endpoint, cipher, keys, goes_on, mark }, _) => {
                return self.connect(connection, endpoint, cipher, keys, goes_on, mark);
            }
            (Command::Disconnect { connection }, _) => {
                return Ok(forgot(self.connections.remove(&connection)));
            }
            (Command::Run { endpoint, bytes }, Running | Started) => {
                self.check(endpoint, &[Role::Input, Role::Handler, Role::Entry])?;
                self.is_ready().then_some(()).ok_or("its connections are full; see `status`")?;
                return Ok(Reply::Bytes(self.run(endpoint, &bytes)));
            }
            (Command::AllowPeriodic { entries }, _) => {
                entries.iter().try_for_each(|entry| self.check(*entry, &[Role::Entry]))?;
                self.periodic = entries;
            }
            (Command::Disable, _) => (self.connections, self.periodic) = Default::default(),
            (Command::Hold, Running) if self.connections.is_empty() => self.phase = Held,
            (Command::Freeze { via }, Running) => return self.freeze(now, via),
            (Command::Restore { snapshot, via }, Held) => self.restore(snapshot, via)?,
            (Command::Start, Restored) => self.phase = Started,
            (Command::Start, Frozen(_)) | (Command::Settle, Started) => self.phase = Running,
            (Command::Start, Running | Started) | (Command::Settle, Running) => {}
            (_, phase) => return Err(format!("it cannot do that in the phase {phase:?}")),
        }
        Ok(Reply::Done)
    }

    fn check(&self, endpoint: Endpoint, roles: &[Role]) -> Result<(), String> {
        let is_fit = self.names.has(endpoint) && roles.contains(&endpoint.role);
        is_fit
            .then_some(())
            .ok_or_else(|| format!("it has no {} {}", endpoint.role, endpoint.number()))
    }

    fn connect(
        &mut self,
        number: u16,
        endpoint: Endpoint,
        cipher: Cipher,
        keys: Keys,
        goes_on: bool,
        mark: u64,
    ) -> Answer {
        self.check(endpoint, &[Role::Input, Role::Output, Role::Request, Role::Handler])?;
        let is_exclusive = |it| self.application.is_exclusive(it);
        let clashes = |other: Endpoint| {
            (is_exclusive(endpoint) && is_exclusive(other))
                || (endpoint.role == Role::Request && other == endpoint)
        };
        if self.connections.iter().any(|(other, it)| *other != number && clashes(it.endpoint)) {
            let name = &self.names.of(endpoint.role)[endpoint.index];
            return Err(format!(
                "its {} {name} is granted to another connection; remove that one",
                endpoint.role
            ));
        }
        if goes_on && !self.connections.contains_key(&number) {
            return Err("it has no such connection to go on with; run `connect`".into());
        }
        let mut before = self.connections.remove(&number);
        let backlog = before.take_if(|_| goes_on).map(|it| it.end.backlog()).unwrap_or_default();
        let end = open(number, endpoint, cipher, &keys, backlog);
        self.connections.insert(number, Connection { endpoint, cipher, keys, mark, end });
        Ok(forgot(before))
    }

    fn freeze(&mut self, now: u64, via: Option<[Endpoint; 2]>) -> Answer {
        let mut state = Vec::new();
        if let Some([entry, output]) = via {
            self.check(entry, &[Role::Entry]).and(self.check(output, &[Role::Output]))?;
            let mut outputs = Outputs::default();
            self.application.run(entry, &[], &mut outputs);
            let is_state = |(name, event): &mut (&str, Zeroizing<Vec<u8>>)| {
                sender(&self.names, name, event) == Ok(output)
            };
            state.extend(outputs.0.extract_if(.., is_state).map(|(_, event)| event));
            self.send(outputs);
        } else {
            state.push(self.application.save().into());
        }
        let ends = self.connections.iter().map(|(number, it)| (*number, it.end.backlog()));
        let snapshot = Snapshot { state, ends: ends.collect() };
        if Zeroizing::new(encode(&snapshot, &[])).len() > LONGEST_MESSAGE - 256 {
            return Err("its state and waiting events are over 4 MiB; keep less".into());
        }
        self.phase = Phase::Frozen(now.saturating_add(FREEZE));
        Ok(Reply::Snapshot(snapshot))
    }

    /// A held instance has sealed nothing yet, so its ends can go on from anywhere.
    fn restore(&mut self, snapshot: Snapshot, via: Option<Endpoint>) -> Result<(), String> {
        if snapshot.ends.len() < self.connections.len() {
            return Err(
                "the old instance lacks one of its connections; `disable` and `connect` it".into(),
            );
        }
        for (number, backlog) in snapshot.ends {
            let Connection { endpoint, cipher, keys, end, .. } = self
                .connections
                .get_mut(&number)
                .ok_or("it lacks one of the old connections; run `connect`")?;
            *end = open(number, *endpoint, *cipher, keys, backlog);
        }
        if let Some(input) = via {
            self.check(input, &[Role::Input])?;
            snapshot.state.iter().for_each(|part| _ = self.run(input, part));
        } else {
            let taken = snapshot.state.first().and_then(|state| self.application.take_over(state));
            taken.ok_or("it cannot read the old state; implement `Module::restore`")?;
        }
        self.phase = Phase::Restored;
        Ok(())
    }
}

fn open(number: u16, endpoint: Endpoint, cipher: Cipher, keys: &Keys, backlog: Backlog) -> End {
    let side =
        if matches!(endpoint.role, Role::Output | Role::Request) { Side::From } else { Side::To };
    End::new(number, side, cipher, keys, backlog)
}

fn forgot(connection: Option<Connection>) -> Reply {
    connection.map_or(Reply::Done, |it| Reply::Forgot(it.end.progress()))
}
