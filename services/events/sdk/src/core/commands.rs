//! What an instance does for its deployer.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use samovar_events_protocol::manage::{
    Channel, Command, Counting, FREEZE, LONGEST_MESSAGE, Phase, Reply, Snapshot,
};
use samovar_events_protocol::{
    Backlog, Cipher, End, Endpoint, Key, Keys, Role, Side, decode, encode,
};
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
            (
                Command::Connect { connection, endpoint, cipher, keys, counting, mark, longest },
                _,
            ) => {
                let end = open(connection, endpoint, cipher, &keys, Backlog::default());
                let new = Connection { endpoint, cipher, keys, mark, end, longest, too_long: 0 };
                return self.connect(connection, new, counting);
            }
            (Command::CountTooLong { connection }, _) => {
                let count = self.connections.get(&connection).map_or(0, |it| it.too_long);
                return Ok(Reply::Count(count));
            }
            (Command::Keep { key }, _) => {
                // The instance is new, so this changes nothing, and shows a fault before a crash does.
                let state = Zeroizing::new(self.application.save());
                self.application.take_over(&state).ok_or(
                    "postcard cannot read its state back; keep no untagged enum, JSON value or field that is sometimes skipped",
                )?;
                self.keeping = key;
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

    fn connect(&mut self, number: u16, mut new: Connection, counting: Counting) -> Answer {
        let endpoint = new.endpoint;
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
        if counting == Counting::GoesOn && !self.connections.contains_key(&number) {
            return Err("it has no such connection to go on with; run `connect`".into());
        }
        let mut before = self.connections.remove(&number);
        if let Some(old) = before.take_if(|_| counting != Counting::Afresh) {
            let backlog = match counting {
                Counting::Resends => old.end.backlog().renumbered(new.longest),
                _ => old.end.backlog(),
            };
            new.end = open(number, endpoint, new.cipher, &new.keys, backlog);
            new.too_long = old.too_long;
        }
        self.connections.insert(number, new);
        Ok(forgot(before))
    }

    /// Returns the key under which the instance's state is to be stored, if its deployer asks for that.
    pub fn keeping(&self) -> Option<&Key> {
        self.keeping.as_ref()
    }

    /// Returns the state and the waiting events, encoded, in the phases in which they are this
    /// instance's to store.
    pub fn to_keep(&self) -> Option<Zeroizing<Vec<u8>>> {
        let is_owner = matches!(self.phase, Phase::Running | Phase::Started | Phase::Frozen(_));
        is_owner
            .then(|| encode(&self.snapshot([self.application.save().into()].into()), &[]).into())
    }

    fn snapshot(&self, state: Vec<Zeroizing<Vec<u8>>>) -> Snapshot {
        let ends = self.connections.iter().map(|(number, it)| (*number, it.end.backlog()));
        Snapshot { state, ends: ends.collect() }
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
        let snapshot = self.snapshot(state);
        if Zeroizing::new(encode(&snapshot, &[])).len() > Snapshot::LONGEST {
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
            taken.ok_or(
                "it cannot read the old state, whose fields differ in name, order or type; \
                 implement `Module::upgrade`",
            )?;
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
