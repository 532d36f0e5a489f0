//! An application as its owner describes it, in the original's JSON or YAML.

mod fields;
mod graph;
mod read;

use std::path::PathBuf;

use samovar_command::{Error, Result};
use samovar_events_protocol::{Cipher, Role};
use serde::{Deserialize, Serialize};

pub use fields::{Secret, parse, secret};

pub struct Descriptor {
    pub nodes: Vec<Node>,
    /// In the order in which they are loaded.
    pub modules: Vec<Module>,
    pub connections: Vec<Connection>,
    pub periodic: Vec<Periodic>,
    /// What may be a mistake.
    pub doubts: Vec<String>,
}

/// What a node runs its modules on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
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
    pub const ALL: [Self; 5] = [Self::Native, Self::Sim, Self::Sgx, Self::Trustzone, Self::Sancus];

    pub fn name(self) -> &'static str {
        ["native", "sim", "sgx", "trustzone", "sancus"][self as usize]
    }
}

pub struct Node {
    pub name: String,
    pub kind: Kind,
    pub host: String,
    /// Where other nodes reach it.
    pub reactive_port: u16,
    /// Where it listens, and the deployer reaches it.
    pub deploy_port: u16,
    /// On a board: whose modules these are, and the key of that vendor or of the node.
    pub vendor_id: u16,
    pub vendor_key: Option<Secret>,
    pub node_key: Option<Secret>,
}

impl Node {
    pub fn address(&self, port: u16) -> String {
        if self.host.contains(':') {
            format!("[{}]:{port}", self.host)
        } else {
            format!("{}:{port}", self.host)
        }
    }
}

pub struct Module {
    pub name: String,
    pub node: String,
    pub folder: String,
    pub binary: Option<PathBuf>,
    pub features: Vec<String>,
    pub heap_size: u64,
    /// For Sancus: its files of C, and more flags for clang.
    pub files: Vec<String>,
    pub cflags: Vec<String>,
    priority: u64,
}

/// An endpoint of a module, by its name or its number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    pub module: String,
    pub role: Role,
    pub name: String,
}

pub struct Connection {
    pub name: String,
    /// There is none if it is the deployer's.
    pub from: Option<Port>,
    pub to: Port,
    pub cipher: Cipher,
}

pub struct Periodic {
    pub name: String,
    pub entry: Port,
    pub milliseconds: u32,
}

impl Descriptor {
    pub fn node(&self, name: &str) -> Result<&Node> {
        named("node", name, &self.nodes, |it| &it.name)
    }

    pub fn module(&self, name: &str) -> Result<&Module> {
        named("module", name, &self.modules, |it| &it.name)
    }

    /// By its name, or its place from 0.
    pub fn connection(&self, name: &str) -> Result<&Connection> {
        let numbered = name.parse().ok().and_then(|place: usize| self.connections.get(place));
        named("connection", name, &self.connections, |it| &it.name)
            .or_else(|none| numbered.ok_or(none))
    }

    /// Likewise.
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
