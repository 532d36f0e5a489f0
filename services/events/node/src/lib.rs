//! The event manager. It loads modules, routes their frames and makes their periodic calls. It is
//! not trusted, and has no secret key.

pub mod boards;
mod bridge;
mod command;
pub mod legacy;
mod lockers;
mod log;
mod orders;
mod process;

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use crate::boards::HasBoard;
use graviola::signing::eddsa::Ed25519VerifyingKey;
use samovar_events_devices::{Options, clock};
use samovar_events_protocol::kept::Locker;
use samovar_events_protocol::manage::Probe;
use samovar_events_protocol::node::{Instance, Outcome, ToModule, ToNode};
use samovar_events_protocol::{Header, LONGEST_SEALED, Point, Purpose, decode, encode};
use samovar_service::{Connection, Event, Failure, Kind, Outbox, Service, Standing, Time, random};

use bridge::{Bridge, Tenancy};
pub use command::NodeArgs;
use command::{READY, Settings};
use log::{Log, Voice};
pub use orders::LARGEST_PROGRAM;
use process::Process;
pub use process::{become_module, launch};

/// How long to wait for a node or a module. It is enough for a busy node to load a large enclave.
pub const PATIENCE: Duration = Duration::from_secs(120);

const LINKS: Kind = Kind(0);

/// A timer's number is an instance's, above the place of one of its periodic calls or this.
const WATCH: u16 = u16::MAX;
const WATCH_EVERY: Duration = Duration::from_millis(50);

/// Frames that wait for a connection to another node. Their modules send any others again.
const MOST_WAITING: usize = 256;

/// Anyone can send a node frames. Beyond this many bytes that a module has not read, they are dropped.
const MOST_QUEUED: usize = 4 << 20;

/// A frame's length and its kind.
const FRAME_OVERHEAD: usize = 5;

struct Node {
    settings: Settings,
    deployer: Ed25519VerifyingKey,
    modules: BTreeMap<Instance, Module>,
    attached: BTreeMap<Connection, Instance>,
    callers: BTreeMap<Connection, Caller>,
    /// Each other node's connection, and what waits for it to open.
    peers: BTreeMap<String, (Connection, Vec<Vec<u8>>)>,
    probes: Option<Vec<Probe>>,
    /// To its board, if its modules run on one.
    bridge: Option<Bridge>,
    log: Log,
}

/// Dropping it ends the module.
enum Running {
    Process(Process),
    OnBoard(Tenancy),
}

impl Running {
    /// Why it has ended, if its board has said so. A process says it on standard error.
    fn why(&self) -> Option<&str> {
        if let Self::OnBoard(tenancy) = self { tenancy.end() } else { None }
    }

    fn has_ended(&mut self) -> bool {
        if let Self::Process(process) = self { !process.is_running() } else { self.why().is_some() }
    }
}

struct Module {
    running: Running,
    voice: Voice,
    /// Where its sealed state is stored, if it keeps one.
    locker: Option<Locker>,
    token: [u8; 16],
    connection: Option<Connection>,
    /// The bytes of frames since the host was last rid of all.
    queued: usize,
    /// The deployers that wait for it to start, or to answer.
    awaited_by: Vec<Connection>,
    routes: BTreeMap<u16, (Instance, Option<String>)>,
    periodic: Vec<(u16, Duration, Time)>,
}

/// One that says that it is the deployer.
struct Caller {
    challenge: [u8; 16],
    orders: u64,
    program: Vec<u8>,
}

impl Node {
    fn new(mut settings: Settings) -> Result<Self, Failure> {
        let deployer = Ed25519VerifyingKey::from_bytes(&settings.deployer)
            .or(Err("--deployer is no public key; give what `samovar events key` prints"))?;
        let bridge = settings.board.take().and_then(|(kind, node_key, normal_memory)| {
            Some(Bridge::start(kind.board()?, &Options { node_key, normal_memory }))
        });
        let (bridge, (modules, attached, callers, peers, log)) =
            (bridge.transpose()?, Default::default());
        Ok(Self {
            settings,
            deployer,
            modules,
            attached,
            callers,
            peers,
            probes: None,
            bridge,
            log,
        })
    }

    /// Where its own modules reach it.
    fn own_address(&self) -> SocketAddr {
        let listen = self.settings.listen;
        let ip = if listen.ip().is_unspecified() {
            IpAddr::from(Ipv4Addr::LOCALHOST)
        } else {
            listen.ip()
        };
        SocketAddr::new(ip, listen.port())
    }

    fn on_message(
        &mut self,
        now: Time,
        from: Connection,
        bytes: &[u8],
        out: &mut Outbox,
    ) -> Option<()> {
        match decode(bytes)? {
            (ToNode::Forward(instance), frame) => {
                out.treat(from, Standing::Bulk);
                self.deliver(instance, frame, out);
            }
            (ToNode::Emit, frame) => self.route(*self.attached.get(&from)?, frame, out),
            (ToNode::Attach(token), is_debug) => {
                let mut waiting = self.modules.iter_mut().filter(|(_, it)| it.connection.is_none());
                let (&instance, module) = waiting.find(|(_, it)| it.token == token)?;
                module.connection = Some(from);
                if !is_debug.is_empty() {
                    module.voice.show_all();
                }
                module.awaited_by.drain(..).for_each(|it| tell(it, &Outcome::Done, &[], out));
                self.attached.insert(from, instance);
                out.treat(from, Standing::Peer);
            }
            (ToNode::Answer(ticket), answer) => {
                let module = self.modules.get_mut(self.attached.get(&from)?)?;
                let caller = module.awaited_by.extract_if(.., |it| it.0 == ticket).next();
                caller.inspect(|caller| tell(*caller, &Outcome::Done, answer, out));
            }
            (ToNode::Greet, _) => {
                let challenge = random();
                self.callers.insert(from, Caller { challenge, orders: 0, program: Vec::new() });
                tell(from, &Outcome::Challenge(challenge), &[], out);
            }
            (ToNode::Signed, signed) => self.on_signed(now, from, signed, out)?,
            (ToNode::Manage(instance), request) => {
                self.callers.get(&from).filter(|caller| caller.orders > 0)?;
                match self.modules.get_mut(&instance) {
                    Some(Module { connection: Some(connection), awaited_by, .. }) => {
                        awaited_by.push(from);
                        tell(*connection, &ToModule::Manage(from.0), request, out);
                    }
                    _ => tell(from, &Outcome::Gone, &[], out),
                }
            }
            (ToNode::Keep, sealed) => {
                let instance = *self.attached.get(&from)?;
                let module = self.modules.get(&instance)?;
                if let Err(cause) = self.settings.lockers.store(&module.locker?, sealed) {
                    module.voice.say(&format!("stopped, as {cause}"));
                    self.unload(instance, out);
                }
            }
            (ToNode::Echo, bytes) => tell(from, &Outcome::Done, bytes, out),
        }
        Some(())
    }

    fn route(&mut self, from: Instance, frame: &[u8], out: &mut Outbox) {
        self.probe(Point::Left, frame);
        let route =
            Header::of(frame).and_then(|it| self.modules.get(&from)?.routes.get(&it.connection));
        match route {
            Some(&(to, None)) => self.deliver(to, frame, out),
            Some((to, Some(address))) => {
                if !self.peers.contains_key(address) {
                    self.peers.insert(address.clone(), (out.connect(LINKS, address), Vec::new()));
                }
                let message = encode(&ToNode::Forward(*to), frame);
                match self.peers.get_mut(address) {
                    Some((peer, _)) if out.is_open(*peer) => out.send(*peer, &message),
                    Some((_, waiting)) if waiting.len() < MOST_WAITING => waiting.push(message),
                    _ => out.count("frames_dropped", 1),
                }
            }
            None => out.count("frames_dropped", 1),
        }
    }

    fn deliver(&mut self, to: Instance, frame: &[u8], out: &mut Outbox) {
        self.probe(Point::Arrived, frame);
        match self.modules.get_mut(&to).filter(|_| frame.len() <= LONGEST_SEALED) {
            Some(Module { connection: Some(module), queued: queued @ ..MOST_QUEUED, .. }) => {
                tell(*module, &ToModule::Frame, frame, out);
                *queued += frame.len() + FRAME_OVERHEAD;
                if *queued >= MOST_QUEUED / 2 {
                    out.drain(*module);
                }
            }
            _ => out.count("frames_dropped", 1),
        }
    }

    fn probe(&mut self, point: Point, frame: &[u8]) {
        if let Some(probes) = self.probes.as_mut().filter(|it| it.len() < Probe::MOST)
            && let Some(Header { purpose: Purpose::Event, connection, counter, .. }) =
                Header::of(frame)
        {
            probes.push(Probe { point, connection, counter, nanoseconds: clock() });
        }
    }

    fn on_timer(&mut self, now: Time, timer: u64, out: &mut Outbox) -> Option<()> {
        let (instance, place) = (Instance::try_from(timer >> 16).ok()?, timer & 0xffff);
        let module = self.modules.get_mut(&instance)?;
        if place != u64::from(WATCH) {
            let (entry, period, due) = module.periodic.get_mut(usize::try_from(place).ok()?)?;
            // Calls keep their beat, but those that were missed are not made up for.
            *due = Some(*due + *period).filter(|next| *next > now).unwrap_or(now + *period);
            out.timer(timer, *due);
            tell(module.connection?, &ToModule::Tick(*entry), &[], out);
        } else if module.running.has_ended() {
            self.unload(instance, out);
        } else if module.connection.is_none() {
            out.timer(timer, now + WATCH_EVERY);
        }
        Some(())
    }

    fn unload(&mut self, instance: Instance, out: &mut Outbox) {
        if let Some(module) = self.modules.remove(&instance) {
            let why = module.running.why().map(String::from);
            drop(module.running);
            why.iter().for_each(|why| module.voice.say(why));
            let outcome = why.map_or(Outcome::Gone, Outcome::Refused);
            module.awaited_by.iter().for_each(|caller| tell(*caller, &outcome, &[], out));
            self.attached.retain(|_, it| *it != instance);
        }
    }
}

impl Service for Node {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        match event {
            Event::Started => out.listen(LINKS, &self.settings.listen.to_string()),
            Event::Listening { port, .. } => {
                self.settings.listen.set_port(port);
                out.ready(&format!("{READY}{}", self.settings.listen));
            }
            Event::Opened { connection } if connection.is_outgoing() => {
                out.treat(connection, Standing::Peer);
                let waiting = self
                    .peers
                    .values_mut()
                    .filter(|it| it.0 == connection)
                    .flat_map(|it| it.1.drain(..));
                waiting.for_each(|message| out.send(connection, &message));
            }
            Event::Data { connection, bytes } => {
                self.on_message(now, connection, bytes, out)
                    .unwrap_or_else(|| out.close(connection));
            }
            Event::Drained { connection } => {
                let module = self.attached.get(&connection).and_then(|it| self.modules.get_mut(it));
                module.into_iter().for_each(|module| module.queued = 0);
            }
            Event::Timer { timer } => _ = self.on_timer(now, timer, out),
            Event::Closed { connection, .. } => {
                self.callers.remove(&connection);
                self.peers.retain(|_, it| it.0 != connection);
                if let Some(&instance) = self.attached.get(&connection) {
                    let voice = self.modules.get(&instance).map(|it| it.voice.clone());
                    self.unload(instance, out);
                    voice.inspect(|voice| voice.say("has ended"));
                }
            }
            Event::Stop => (self.modules, self.attached, self.bridge) = Default::default(),
            _ => {}
        }
    }
}

fn tell(to: Connection, message: &impl serde::Serialize, rest: &[u8], out: &mut Outbox) {
    out.send(to, &encode(message, rest));
}
