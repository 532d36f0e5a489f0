//! A server's parts, and which of them each event goes to.

use std::collections::BTreeMap;

use samovar_messaging_protocol::routing::{Node, Shape, UserId};
use samovar_messaging_protocol::{Directory, Lineage, Manifest, Placement, Port};
use samovar_service::{Connection, Event, Failure, Outbox, Service, Time};
use samovar_trust::Enclave;

use crate::cluster::{LEADER, Leader, Links};
use crate::control::Desk;
use crate::data::Visitor;
use crate::epoch::Phase;
use crate::pace::Pace;
use crate::session::Session;
use crate::storage::{Accounts, Delivery, State};
use crate::{CONTROL, DATA, PEERS};

pub(crate) mod timer {
    pub const HEARTBEAT: u64 = 0;
    pub const DIAL: u64 = 1;
    pub const BEGIN: u64 = 2;
    pub const CLOSE: u64 = 3;
    pub const WIND_UP: u64 = 4;
}

pub(crate) struct Server {
    enclave: Enclave,
    pub manifest: Manifest,
    pub pace: &'static dyn Pace,
    pub shape: Shape,
    pub me: usize,
    listen: [String; 3],
    pub node: Node,
    pub links: Links,
    /// The last that there was. It is in use only while all links are up.
    pub session: Option<Session>,
    /// The last that this instance began, or else the last on its disk.
    pub epoch: u64,
    pub phase: Phase,
    /// Which servers can take chunks of this epoch.
    pub planned: Vec<bool>,
    pub leader: Option<Leader>,
    pub state: State,
    pub accounts: Accounts,
    /// Each server's part is that of the instance that is linked.
    pub directory: Directory,
    pub delivery: Delivery,
    pub desk: Desk,
    pub visitors: BTreeMap<Connection, Visitor>,
    /// Each user may have one connection that watches for uploads to open.
    pub watchers: BTreeMap<UserId, Connection>,
    /// For one frame at a time.
    pub frame: Vec<u8>,
}

impl Server {
    pub fn new(
        enclave: &Enclave,
        manifest: &Manifest,
        shape: &Shape,
        placement: &Placement,
        pace: &'static dyn Pace,
    ) -> Result<Self, Failure> {
        let Placement { me, ref listen, ref addresses, .. } = *placement;
        let node = Node::new(shape, me, manifest.threads as usize)?;
        let peers: Vec<_> =
            addresses.iter().map(|it| Port::Peers.of(it)).collect::<Result<_, _>>()?;
        if peers.len() != shape.servers() {
            return Err("give an address for each server".into());
        }
        Ok(Self {
            enclave: enclave.clone(),
            manifest: manifest.clone(),
            pace,
            shape: shape.clone(),
            me,
            listen: [Port::Control.of(listen)?, Port::Data.of(listen)?, Port::Peers.of(listen)?],
            node,
            links: Links::new(me, peers),
            session: None,
            epoch: 0,
            phase: Phase::Idle,
            planned: vec![false; shape.servers()],
            leader: (me == LEADER).then(|| Leader::new(manifest, pace)),
            state: State::new(me),
            accounts: Accounts::new(me, manifest, shape),
            directory: Directory(vec![Lineage::default(); shape.servers()]),
            watchers: BTreeMap::new(),
            delivery: Delivery::new(me, shape),
            desk: Desk::default(),
            visitors: BTreeMap::new(),
            frame: Vec::new(),
        })
    }

    fn handle(&mut self, now: Time, event: Event, out: &mut Outbox) -> Result<(), Failure> {
        match event {
            Event::Started => self.accounts.load(out),
            Event::Opened { connection }
            | Event::Data { connection, .. }
            | Event::Drained { connection }
            | Event::Closed { connection, .. } => match connection.kind() {
                PEERS => self.on_link(now, connection, event, out)?,
                DATA => self.on_data(connection, event, out),
                CONTROL => self.on_control(connection, event, out)?,
                _ => out.close(connection),
            },
            Event::Timer { timer: timer::HEARTBEAT } => self.beat(now, out),
            Event::Timer { timer: timer::DIAL } => self.links.dial(out),
            Event::Timer { timer: timer::WIND_UP } => self.wind_up(out),
            Event::Timer { timer } => {
                self.lead(now, |leader, moment| leader.on_timer(timer, moment), out)
            }
            Event::Loaded { .. } | Event::LoadEnded { .. } => self.on_loaded(now, event, out)?,
            Event::Durable { ticket } => {
                self.desk.on_durable(ticket, self.accounts.tag(), self.epoch, out);
                self.on_durable(ticket, out);
            }
            Event::Stop => self.wind_up(out),
            Event::Listening { .. } | Event::Oversized { .. } | Event::ClockSet { .. } => {}
        }
        while let Some(message) = self.links.next_own() {
            self.on_message(now, self.me, message, &[], out)?;
        }
        Ok(())
    }

    /// Accounts come first, then the state, and only then do the doors open.
    fn on_loaded(&mut self, now: Time, event: Event, out: &mut Outbox) -> Result<(), Failure> {
        if self.accounts.is_loading() {
            self.accounts.on_loaded(event, &mut self.node)?;
            if !self.accounts.is_loading() {
                self.directory.0[self.me] = self.accounts.lineage().clone();
                self.state.load(out);
            }
        } else if !self.state.is_loading() {
            self.delivery.on_loaded(event, &mut self.accounts, out);
        } else if let Some(stored) = self.state.on_loaded(event, &self.accounts)? {
            self.epoch = stored.epoch;
            self.delivery.resume(stored, &self.enclave, &mut self.accounts)?;
            out.gauge("accounts", self.node.accounts().into());
            for (kind, address) in [CONTROL, DATA, PEERS].into_iter().zip(&self.listen) {
                out.listen(kind, address);
            }
            self.links.dial(out);
            self.beat(now, out);
            self.on_links_changed(out);
        }
        Ok(())
    }

    /// The session, while all of its servers are there.
    pub fn live_session(&self) -> Option<&Session> {
        self.session.as_ref().filter(|_| self.links.are_whole())
    }
}

impl Service for Server {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        self.handle(now, event, out).unwrap_or_else(|cause| out.fail(cause));
    }
}
