//! Joins an instance to its node, over one connection.

use graviola::signing::eddsa::Ed25519VerifyingKey;
use samovar_events_protocol::manage::{Evidence, Probe, Request};
use samovar_events_protocol::node::{LONGEST_FRAME, Placement, ToModule, ToNode};
use samovar_events_protocol::{Header, Point, Purpose, Stamp, Wire, decode, encode};
use samovar_service::{
    Connection, Event, Failure, Frames, HostClock, Kind, Outbox, Runtime, Service, Standing, Time,
};

use super::Hosted;
use super::attestation::Attester;
use super::keeper::Keeper;
use crate::{Core, Platform};

const NODE: Kind = Kind(0);
const POLL: u64 = 0;

pub(super) struct Shell {
    core: Core<dyn Hosted>,
    attester: Attester,
    placement: Placement,
    link: Link,
}

struct Link {
    node: Option<Connection>,
    clock: HostClock,
    probes: Option<Vec<Probe>>,
    /// It is there while the module keeps its state.
    keeper: Option<Keeper>,
}

struct ToItsNode<'a, 'o>(&'a mut Link, &'a mut Outbox<'o>);

impl Shell {
    pub fn service(
        runtime: &Runtime,
        stamp: Stamp,
        module: Box<dyn Hosted>,
    ) -> Result<Frames<Self>, Failure> {
        let deployer = Ed25519VerifyingKey::from_bytes(&stamp.key)?;
        let shell = Self {
            core: Core::new(module),
            attester: Attester { enclave: runtime.enclave().clone(), deployer },
            placement: super::placement(runtime)?,
            link: Link { node: None, clock: runtime.clock(), probes: None, keeper: None },
        };
        Ok(Frames::new(shell, NODE, LONGEST_FRAME).with_budget(LONGEST_FRAME + 4096))
    }

    fn on_message(&mut self, now: Time, bytes: &[u8], out: &mut Outbox) {
        match decode(bytes) {
            Some((ToModule::Frame, frame)) => {
                let is_taken = self.core.receive(now.0, frame, &mut ToItsNode(&mut self.link, out));
                out.count("frames_refused", (!is_taken).into());
            }
            Some((ToModule::Manage(ticket), request)) => {
                let answer = self.manage(now, request, out).unwrap_or_default();
                if self.core.keeping().is_some() {
                    self.link.keeper.get_or_insert_default();
                }
                ToItsNode(&mut self.link, out).tell(&ToNode::Answer(ticket), &answer);
            }
            Some((ToModule::Tick(entry), _)) => self.core.tick(entry),
            None => {}
        }
    }

    fn manage(&mut self, now: Time, request: &[u8], out: &mut Outbox) -> Option<Vec<u8>> {
        match decode(request)? {
            (Request::Sealed, frame) => {
                self.core.manage(now.0, frame, &mut ToItsNode(&mut self.link, out))
            }
            (Request::Offer(_), _) => None,
            (Request::Handshake(offer), signature) => {
                let answer: Result<Evidence, String> = match self.core.is_claimed() {
                    true => Err("it already has a deployer; deploy it again".into()),
                    false => self
                        .attester
                        .answer(out.date(), &offer, signature)
                        .map_err(|it| it.to_string())
                        .map(|(keys, evidence)| {
                            self.core.set_keys(&keys);
                            evidence
                        }),
                };
                Some(encode(&answer, &[]))
            }
        }
    }

    /// Stores the state once for each batch, and returns when to be called again if that is pending.
    fn keep(&mut self, now: Time, is_woken: bool, out: &mut Outbox) -> Option<u64> {
        let (keeper, node) = (self.link.keeper.as_mut()?, self.link.node?);
        if !is_woken && *keeper.since.get_or_insert(now) == now {
            return Some(now.0);
        }
        match keeper.release(self.core.keeping().zip(self.core.to_keep())) {
            Ok(messages) => messages.iter().for_each(|message| out.send(node, message)),
            Err(cause) => out.fail(cause),
        }
        self.link.keeper.take_if(|_| self.core.keeping().is_none());
        None
    }
}

impl Service for Shell {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        let is_woken = matches!(event, Event::Timer { timer: POLL });
        match event {
            Event::Started => _ = out.connect(NODE, &self.placement.node),
            Event::Opened { connection } if connection.kind() == NODE => {
                self.link.node = Some(connection);
                out.treat(connection, Standing::Peer);
                let is_debug: &[u8] = if cfg!(debug_assertions) { &[1] } else { &[] };
                ToItsNode(&mut self.link, out)
                    .tell(&ToNode::Attach(self.placement.token), is_debug);
                out.ready("");
            }
            Event::Data { connection, bytes } if connection.kind() == NODE => {
                self.on_message(now, bytes, out)
            }
            Event::Closed { connection, .. } if connection.kind() == NODE => {
                out.fail("a module has lost its node")
            }
            Event::Timer { timer: POLL } => {}
            other => self.core.with(|module, outputs| module.on(other, out, outputs)),
        }
        let due = self.core.poll(now.0, &mut ToItsNode(&mut self.link, out));
        if let Some(failure) = self.core.failure() {
            return out.fail(failure);
        }
        match self.keep(now, is_woken, out).or(due) {
            Some(at) => out.timer(POLL, Time(at)),
            None => out.cancel(POLL),
        }
        let phase = self.core.phase();
        self.core.with(|module, _| module.flush(phase, out));
    }
}

impl ToItsNode<'_, '_> {
    fn tell(&mut self, message: &ToNode, rest: &[u8]) {
        match (&mut self.0.keeper, self.0.node) {
            (Some(keeper), _) => keeper.held.push(encode(message, rest)),
            (None, Some(node)) => self.1.send(node, &encode(message, rest)),
            (None, None) => {}
        }
    }
}

impl Wire for ToItsNode<'_, '_> {
    fn send(&mut self, frame: &[u8]) {
        self.tell(&ToNode::Emit, frame);
    }

    fn passing(&mut self, point: Point, Header { purpose, connection, counter, .. }: Header) {
        if let Some(probes) = &mut self.0.probes
            && purpose == Purpose::Event
            && probes.len() < Probe::MOST
            && let Ok(Time(nanoseconds)) = self.0.clock.now()
        {
            probes.push(Probe { point, connection, counter, nanoseconds });
        }
    }
}

impl Platform for ToItsNode<'_, '_> {
    fn probe(&mut self, on: bool) -> Vec<Probe> {
        std::mem::replace(&mut self.0.probes, on.then(Vec::new)).unwrap_or_default()
    }
}
