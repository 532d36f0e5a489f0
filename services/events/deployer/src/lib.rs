//! The trusted owner of an application. Each step can be run again, and then does what is left.

mod attest;
mod boards;
mod build;
mod calls;
mod context;
mod health;
pub mod home;
mod kept;
mod legacy;
mod load;
mod local;
mod logs;
mod node;
mod recover;
mod sources;
mod state;
mod status;
mod store;
mod target;
mod update;
mod wiring;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use graviola::signing::eddsa::Ed25519SigningKey;
use samovar_attest::{Digest, Policy};
use samovar_command::text::one_line;
use samovar_command::{Error, Result};
use samovar_events_devices::sancus;
use samovar_events_node::PATIENCE;
use samovar_events_node::boards::HasBoard;
use samovar_events_protocol::manage::{Channel, Command, Reply, Request};
use samovar_events_protocol::node::{Order, Outcome, ToNode};
use samovar_events_protocol::{Cipher, Endpoint, Role, Side, decode, encode};

pub use build::BuildOptions;
pub use context::Context;
pub use health::Health;
pub use node::NodeLink;
use samovar_events_descriptor::{Descriptor, Kind, unknown};
pub use sources::{mistakes_in_built_ins, unknown_source};
pub use state::{Format, Instance, State};
use store::Store;
pub use target::{Nodes, Purpose, Target};

/// The counters that one run sets aside for its commands, before it uses any.
const COUNTERS: u64 = 1 << 24;

/// Deploys one application to its nodes, and keeps its state file up to date.
pub struct Deployer {
    /// The application as its owner describes it.
    pub descriptor: Descriptor,
    /// What has been deployed so far.
    pub state: State,
    /// How modules are built.
    pub build: BuildOptions,
    /// What evidence must say besides the measurement.
    pub policy: Policy,
    /// Whether to keep its progress to itself.
    pub is_quiet: bool,
    /// Whether to drop the events that wait for a module that has ended.
    pub discards_events: bool,
    /// The modules whose new instances start without their sealed states.
    pub discards_states: Vec<String>,
    /// How long to wait for each answer.
    patience: Duration,
    context: Context,
    /// The descriptor's, from the root.
    path: PathBuf,
    store: Store,
    key: Ed25519SigningKey,
    counters: std::ops::Range<u64>,
    links: BTreeMap<String, NodeLink>,
    /// How long its programs, commands and their answers have been on modelled serial lines.
    on_lines: Duration,
}

impl Deployer {
    /// Reads the target's descriptor, and locks and reads its state file.
    pub fn open(target: &Target, context: Context) -> Result<Self> {
        let mut deployer = Self::new(target, context, true)?;
        deployer.set_counters_aside().map(|()| deployer)
    }

    /// Reads both, and locks nothing. It can ask nodes, and cannot command modules or save.
    pub fn observe(target: &Target, context: Context) -> Result<Self> {
        Self::new(target, context, false)
    }

    fn new(target: &Target, context: Context, locks: bool) -> Result<Self> {
        let (descriptor, path, state_path) = target.read()?;
        let mut store = Store { path: state_path, lock: None, watch: None };
        if matches!(target.purpose, Purpose::Restart | Purpose::Watch) {
            store.claim_watch()?;
        }
        if locks {
            store.lock(true)?;
        }
        let mut state = store.read()?;
        target.choose_nodes(&descriptor, &mut state)?;
        Ok(Self {
            key: signing_key(&state)?,
            path: std::path::absolute(&path).map_err(Error::failed)?,
            descriptor,
            state,
            build: BuildOptions::default(),
            policy: Policy::default(),
            is_quiet: false,
            discards_events: false,
            discards_states: Vec::new(),
            patience: PATIENCE,
            context,
            store,
            counters: 0..0,
            links: BTreeMap::new(),
            on_lines: Duration::ZERO,
        })
    }

    fn set_counters_aside(&mut self) -> Result<()> {
        let beside = std::path::absolute(&self.store.path).map_err(Error::failed)?;
        let path = self.path.strip_prefix(beside.with_file_name("")).unwrap_or(&self.path);
        self.state.descriptor = path.into();
        // By the clock too, so that a state file from a backup does not repeat a nonce.
        let first = self.state.counter.max(samovar_events_devices::clock());
        self.state.counter = first.saturating_add(COUNTERS);
        self.save()?;
        self.counters = first..self.state.counter;
        Ok(())
    }

    /// Lets other deployers work.
    pub fn unlock(&mut self) {
        (self.store.lock, self.counters) = (None, 0..0);
        self.hang_up();
    }

    /// Takes the lock and reads the state again. Unless it `waits`, it returns false if another
    /// deployer is at work.
    pub fn lock(&mut self, waits: bool) -> Result<bool> {
        if !self.store.lock(waits)? {
            return Ok(false);
        }
        self.refresh().and_then(|()| self.set_counters_aside()).map(|()| true)
    }

    /// Reads what other deployers have changed. A descriptor that is being edited, and so cannot be
    /// read, stays as it was.
    pub fn refresh(&mut self) -> Result<()> {
        self.state = self.store.read()?;
        self.key = signing_key(&self.state)?;
        if let Ok(descriptor) = target::read_descriptor(&self.path) {
            self.descriptor = descriptor;
        }
        Ok(())
    }

    /// Returns the key whose orders the application's nodes obey.
    pub fn public_key(&self) -> Digest {
        Digest(self.key.public_key().as_bytes())
    }

    /// Writes the state file.
    pub fn save(&self) -> Result<()> {
        self.store.save(&self.state)
    }

    /// Closes the connections to the nodes. The next order opens a new one.
    pub fn hang_up(&mut self) {
        self.links.clear();
    }

    fn say(&self, progress: impl std::fmt::Display) {
        if !self.is_quiet {
            eprintln!("{progress}");
        }
    }

    /// What a node runs its modules on.
    pub fn kind(&self, node: &str) -> Result<Kind> {
        let declared = self.descriptor.node(node)?.kind;
        let keeps_its_type = self.state.is_mixed && declared.board().is_some();
        let taken = self.state.on.filter(|_| !keeps_its_type).unwrap_or(declared);
        Ok(if self.state.is_legacy { Kind::Native } else { taken })
    }

    /// Where the deployer reaches a node, and where other nodes do.
    pub fn addresses(&self, node: &str) -> Result<[String; 2]> {
        let (found, node) =
            (self.state.ports.get(node).copied().unwrap_or(0), self.descriptor.node(node)?);
        Ok([node.deploy_port, node.reactive_port]
            .map(|port| node.address(if port == 0 { found } else { port })))
    }

    /// A connection of the caller's own.
    pub fn link(&mut self, node: &str) -> Result<NodeLink> {
        let [address, _] = self.addresses(node)?;
        NodeLink::open(&address, &self.key, self.patience)
            .map_err(|cause| unreachable(node, &address, &cause))
    }

    fn with_link<T>(
        &mut self,
        node: &str,
        work: impl FnOnce(&mut NodeLink, &Ed25519SigningKey) -> io::Result<T>,
    ) -> Result<T> {
        let [address, _] = self.addresses(node)?;
        let open = || NodeLink::open(&address, &self.key, self.patience);
        let link = self.links.remove(node).map_or_else(open, Ok);
        let outcome = link.and_then(|mut link| {
            let result = work(&mut link, &self.key)?;
            self.links.insert(node.into(), link);
            Ok(result)
        });
        outcome.map_err(|cause| unreachable(node, &address, &cause))
    }

    /// Gives a node an order, and returns the outcome.
    pub fn order(&mut self, node: &str, order: &Order) -> Result<Outcome> {
        match self.state.is_legacy {
            true => legacy::order(self, node, order),
            false => self.with_link(node, |link, key| link.order(key, order, &[])),
        }
    }

    /// Asks an instance's node whether the instance still runs.
    pub fn is_alive(&mut self, instance: &Instance) -> Result<bool> {
        if self.state.is_legacy {
            return legacy::is_alive(self, instance);
        }
        let loaded = self.order(&instance.node, &Order::List)?;
        Ok(matches!(loaded, Outcome::Loaded(all) if all.contains(&instance.number)))
    }

    fn count_on_line(&mut self, node: &str, messages: &[&[u8]]) -> Result<()> {
        if self.kind(node)? == Kind::Sancus {
            self.on_lines +=
                messages.iter().map(|it| sancus::line_time(it.len())).sum::<Duration>();
        }
        Ok(())
    }

    /// A request is the same when it is sent again, and an instance obeys it once.
    fn relay(&mut self, instance: &Instance, request: &[u8]) -> Result<Vec<u8>> {
        let mut attempt = || {
            self.with_link(&instance.node, |link, _| {
                link.ask(&ToNode::Manage(instance.number), request)
            })
        };
        let started = std::time::Instant::now();
        // Only a connection that broke is worth a second try, and not one that stayed silent.
        let is_prompt = || started.elapsed() < node::GREETING;
        match attempt().or_else(|cause| if is_prompt() { attempt() } else { Err(cause) })? {
            (Outcome::Done, answer) => {
                self.count_on_line(&instance.node, &[request, &answer])?;
                Ok(answer)
            }
            _ => Err(Error::failed(format!(
                "{} has ended; see `samovar events logs`, and load it again with `update`",
                instance.name
            ))),
        }
    }

    /// Sends an instance a command under its keys, and returns the reply.
    pub fn command(&mut self, instance: &Instance, command: Command) -> Result<Reply> {
        let name = &instance.name;
        if self.state.is_legacy {
            return legacy::command(self, instance, command);
        }
        let keys = instance
            .keys
            .as_ref()
            .ok_or_else(|| Error::usage(format!("{name} has no keys yet; run `attest`")))?;
        let counter = self
            .counters
            .next()
            .ok_or_else(|| Error::failed("its counters are used up; run it again"))?;
        let cipher = instance.module_key.as_ref().map_or(Cipher::Aes, |it| it.cipher);
        let channel = Channel::with_cipher(cipher, keys);
        let request = encode(&Request::Sealed, &channel.seal(Side::From, counter, &command));
        let longest = self.kind(&instance.node)?.board().map(|it| it.longest_request());
        if let Some(longest) = longest.filter(|it| request.len() > *it) {
            return Err(Error::usage(format!(
                "{name}'s board takes commands of up to {longest} bytes; give it less, or another node"
            )));
        }
        let answer = self.relay(instance, &request)?;
        let text = channel.open(Side::To, &answer).filter(|it| it.0 == counter);
        let answer = text.and_then(|(_, text)| Some(decode::<Result<Reply, String>>(&text)?.0)).ok_or_else(|| {
            Error::failed(format!("{name} gave no authentic answer, so it may or may not have obeyed; check its node"))
        })?;
        answer.map_err(|why| Error::failed(one_line(&format!("{name}: {why}"))))
    }

    /// The instance of a module that has been attested.
    pub fn instance(&self, module: &str) -> Result<Instance> {
        self.descriptor
            .module(module)
            .map(drop)
            .or_else(|it| self.state.modules.get(module).map(drop).ok_or(it))?;
        match self.state.modules.get(module) {
            Some(instance) if instance.names.is_some() => Ok(instance.clone()),
            Some(instance) if instance.is_loaded => {
                Err(Error::usage(format!("{module} is not attested; run `attest`")))
            }
            _ => Err(Error::usage(format!("{module} is not loaded; run `deploy`"))),
        }
    }
}

fn signing_key(state: &State) -> Result<Ed25519SigningKey> {
    Ed25519SigningKey::from_bytes(&*state.seed).map_err(Error::failed)
}

fn unreachable(node: &str, address: &str, cause: &io::Error) -> Error {
    if node::is_silence(cause) {
        return Error::failed(format!(
            "the node {node} at {address} does not answer; check it and its modules, or start it again"
        ));
    }
    let remedy = if cause.kind() == io::ErrorKind::Other {
        ""
    } else {
        "; start it with `samovar events up`, or with `samovar events node`"
    };
    Error::failed(format!("the node {node} at {}{remedy}", samovar_client::explain(address, cause)))
}

impl Instance {
    fn refused(&self, why: impl std::fmt::Display) -> Error {
        Error::failed(one_line(&format!("{} gets no keys: {why}", self.name)))
    }

    /// Finds one of the instance's endpoints by its role and its name.
    pub fn endpoint(&self, role: Role, name: &str) -> Result<Endpoint> {
        let names = self.names.clone().unwrap_or_default();
        let unknown = || {
            Error::usage(format!(
                "in {} {}",
                self.name,
                unknown(&role.to_string(), name, names.of(role))
            ))
        };
        names.find(role, name).ok_or_else(unknown)
    }
}
