//! What the deployer remembers, in a file that only its owner can read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use samovar_attest::Digest;
use samovar_events_protocol::{Cipher, Key, Keys, Names};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zeroize::Zeroizing;

use samovar_events_descriptor::{Kind, Port};

/// The field that marks a state file, and holds its version.
pub const MARK: &str = "samovar_events_state";

/// The form in which a state file is written.
#[derive(Clone, Copy, Default, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "clap would show it")]
pub enum Format {
    #[default]
    Json,
    Yaml,
}

/// All that the deployer remembers of a deployment between commands.
#[derive(Default, Serialize, Deserialize)]
pub struct State {
    samovar_events_state: u32,
    /// The form of its file.
    pub format: Format,
    /// From the state's folder.
    pub descriptor: PathBuf,
    /// That of the deployer's signing key.
    pub seed: Zeroizing<[u8; 32]>,
    /// Whether the nodes speak the original's protocol.
    pub is_legacy: bool,
    /// What every node is taken to be, whatever its type.
    pub on: Option<Kind>,
    /// Whether that leaves `trustzone` and `sancus` nodes as they are.
    #[serde(default)]
    pub is_mixed: bool,
    /// The ports that `up` found for nodes that asked for any.
    pub ports: BTreeMap<String, u16>,
    /// No command so far has had a counter this high.
    pub counter: u64,
    /// The instance of each module, by the module's name.
    pub modules: BTreeMap<String, Instance>,
    /// The connections that have been made.
    pub wires: Vec<Wire>,
    /// The number that the next connection gets.
    pub next_wire: u16,
    /// The update that has begun and not ended, if there is one.
    pub update: Option<Update>,
    /// Instances that never took their place, each with its node, and are yet to be unloaded.
    pub strays: Vec<(String, u32)>,
    /// The last `--workspace`, which holds until another is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<PathBuf>,
    /// The sealed state of each module that has one, by the module's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub kept: BTreeMap<String, Kept>,
}

/// One instance of a module.
#[derive(Clone, Serialize, Deserialize)]
pub struct Instance {
    /// The name of its module.
    pub name: String,
    /// The name of its node.
    pub node: String,
    /// The number by which its node knows it.
    pub number: u32,
    /// That of the image that was built, or zeros on a native node.
    pub mrenclave: Digest,
    /// Whether its node has taken its program.
    pub is_loaded: bool,
    /// On a board, what stands in for a quote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module_key: Option<ModuleKey>,
    /// Set once its quote has been accepted.
    pub keys: Option<Keys>,
    /// Set once it has answered under those.
    pub names: Option<Names>,
    /// The periodic events that are registered.
    pub periodic: BTreeSet<String>,
    /// That of a legacy module's next command.
    pub legacy_counter: u16,
    /// The copy of its program, from which it is loaded again after a crash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Program>,
    /// The key under which this instance seals its state, if it keeps that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sealing: Option<Key>,
    /// Whether it has taken the place of one that ended, and has yet to get that one's connections.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unconnected: bool,
}

/// A program of which there is a copy beside the state file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Program {
    pub number: u32,
    pub heap_size: u64,
}

/// A sealed state that a node has stored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Kept {
    pub node: String,
    /// What the instance that sealed it ran on.
    pub on: Kind,
    pub key: Key,
}

/// The key that a board derives for the program that was built, and the cipher that goes with it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ModuleKey {
    pub cipher: Cipher,
    pub key: Key,
}

/// A connection that has been made, at least in part. Its keys are kept nowhere but in its ends.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wire {
    /// The number that its frames carry.
    pub number: u16,
    /// The port at which it starts, and the port at which it ends.
    pub ports: [Port; 2],
    /// The cipher that protects it.
    pub cipher: Cipher,
    /// The instances that it joins, once it is whole.
    pub joins: Option<[u32; 2]>,
    /// Until then: those that the last attempt was to join, and the mark that it gave their ends.
    pub attempt: Option<([u32; 2], u64)>,
}

/// An update that has begun.
#[derive(Clone, Serialize, Deserialize)]
pub struct Update {
    pub successor: Instance,
    /// Whether the old instance may have been frozen.
    pub is_under_way: bool,
}

impl State {
    /// Makes the state of an application that has not been deployed, with a new key.
    pub(crate) fn new() -> Self {
        Self { samovar_events_state: 1, seed: samovar_service::random().into(), ..Self::default() }
    }

    pub(crate) fn from_value(value: Value) -> Result<Self, String> {
        match value.get(MARK).and_then(Value::as_u64) {
            Some(1) => serde_json::from_value(value)
                .map_err(|cause| format!("it is damaged ({cause}); restore it")),
            Some(_) => Err("a later samovar wrote it; use that one".into()),
            None => {
                Err("it is no deployment's state, and would be lost; choose another with --result"
                    .into())
            }
        }
    }
}
