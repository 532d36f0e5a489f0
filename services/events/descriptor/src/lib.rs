//! An application as its owner describes it, in the original's JSON or YAML.

mod fields;
mod graph;
mod read;

use std::path::PathBuf;

use samovar_command::{Error, Result};
use samovar_events_protocol::{Cipher, Role};
use serde::{Deserialize, Serialize};

pub use fields::{Secret, parse, secret};

/// An application's nodes, its modules, and what joins them.
pub struct Descriptor {
    /// The machines that run the modules.
    pub nodes: Vec<Node>,
    /// In the order in which they are loaded.
    pub modules: Vec<Module>,
    /// The connections between modules, and those from the deployer.
    pub connections: Vec<Connection>,
    /// The entries that nodes call at regular times.
    pub periodic: Vec<Periodic>,
    /// What may be a mistake.
    pub doubts: Vec<String>,
}

/// What a node runs its modules on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "clap would show it")]
pub enum Kind {
    Native,
    Sim,
    Sgx,
    #[value(skip)]
    Trustzone,
    #[value(skip)]
    Sancus,
}

impl Kind {
    /// Every kind of node.
    pub const ALL: [Self; 5] = [Self::Native, Self::Sim, Self::Sgx, Self::Trustzone, Self::Sancus];

    /// Returns the name by which a descriptor gives this kind.
    pub fn name(self) -> &'static str {
        ["native", "sim", "sgx", "trustzone", "sancus"][self as usize]
    }
}

/// A machine that runs an event manager.
pub struct Node {
    /// The name by which modules refer to it.
    pub name: String,
    /// What it runs its modules on.
    pub kind: Kind,
    /// Its host name or IP address.
    pub host: String,
    /// Where other nodes reach it.
    pub reactive_port: u16,
    /// Where it listens, and the deployer reaches it.
    pub deploy_port: u16,
    /// On a board, the number of the vendor whose modules these are.
    pub vendor_id: u16,
    /// On a board, that vendor's key.
    pub vendor_key: Option<Secret>,
    /// On a board, the node's own key.
    pub node_key: Option<Secret>,
}

impl Node {
    /// Returns the address of one of its ports, as `HOST:PORT`.
    pub fn address(&self, port: u16) -> String {
        if self.host.contains(':') {
            format!("[{}]:{port}", self.host)
        } else {
            format!("{}:{port}", self.host)
        }
    }
}

/// A program that runs on one node.
pub struct Module {
    /// The name by which connections refer to it.
    pub name: String,
    /// The name of its node.
    pub node: String,
    /// The folder of its source, or the name of a built-in module.
    pub folder: String,
    /// Its program, if that has been built already.
    pub binary: Option<PathBuf>,
    /// The Cargo features that it is built with.
    pub features: Vec<String>,
    /// Its heap, in bytes.
    pub heap_size: u64,
    /// For Sancus, its files of C.
    pub files: Vec<String>,
    /// For Sancus, more flags for clang.
    pub cflags: Vec<String>,
    /// Whether its node stores its state, sealed, so that it outlasts a crash.
    pub keeps_state: bool,
    priority: u64,
}

/// An endpoint of a module, by its name or its number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    /// The name of the module.
    pub module: String,
    /// The kind of endpoint.
    pub role: Role,
    /// The endpoint's name, or its number as text.
    pub name: String,
}

/// A channel that carries events or requests to a module.
pub struct Connection {
    /// The name by which commands refer to it.
    pub name: String,
    /// Where it starts. There is no such port if it starts at the deployer.
    pub from: Option<Port>,
    /// Where it ends.
    pub to: Port,
    /// The cipher that protects it.
    pub cipher: Cipher,
}

/// An entry that its node calls at regular times.
pub struct Periodic {
    /// The name by which commands refer to it.
    pub name: String,
    /// The entry that is called.
    pub entry: Port,
    /// The time from one call to the next.
    pub milliseconds: u32,
}

impl Descriptor {
    /// Finds a node by its name.
    pub fn node(&self, name: &str) -> Result<&Node> {
        named("node", name, &self.nodes, |it| &it.name)
    }

    /// Finds a module by its name.
    pub fn module(&self, name: &str) -> Result<&Module> {
        named("module", name, &self.modules, |it| &it.name)
    }

    /// Finds a connection by its name, or by its place from 0.
    pub fn connection(&self, name: &str) -> Result<&Connection> {
        let numbered = name.parse().ok().and_then(|place: usize| self.connections.get(place));
        named("connection", name, &self.connections, |it| &it.name)
            .or_else(|none| numbered.ok_or(none))
    }

    /// Finds a periodic event by its name, or by its place from 0.
    pub fn event(&self, name: &str) -> Result<&Periodic> {
        let numbered = name.parse().ok().and_then(|place: usize| self.periodic.get(place));
        named("periodic event", name, &self.periodic, |it| &it.name)
            .or_else(|none| numbered.ok_or(none))
    }
}

fn named<'a, T>(what: &str, name: &str, all: &'a [T], name_of: fn(&T) -> &String) -> Result<&'a T> {
    let unknown = || Error::usage(unknown(what, name, all.iter().map(name_of)));
    all.iter().find(|it| name_of(it) == name).ok_or_else(unknown)
}

/// Says that there is no such thing, and which of `known` may be meant.
pub fn unknown(what: &str, name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let known: Vec<_> = known.into_iter().map(|it| it.as_ref().to_owned()).collect();
    let remedy = match nearest(name, &known) {
        Some(near) => format!("did you mean {near:?}?"),
        None if known.is_empty() => "there are none".into(),
        None => format!("there are {known:?}"),
    };
    format!("there is no {what} {name:?}; {remedy}")
}

fn nearest<'a>(name: &str, known: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let likeness = |it: &'a str| {
        (strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &it.to_lowercase()), it)
    };
    // Comparing two names takes the product of their lengths, in time and in memory.
    let short = known.iter().map(AsRef::as_ref).filter(|it| it.len().max(name.len()) <= 64);
    let best = short.map(likeness).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|best| best.0 >= 0.5).map(|best| best.1)
}
