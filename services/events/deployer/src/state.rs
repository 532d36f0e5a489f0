//! What the deployer remembers, in a file that only its owner can read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use samovar_attest::Digest;
use samovar_command::{Error, Result};
use samovar_durable::Readers;
use samovar_events_protocol::{Cipher, Key, Keys, Names};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zeroize::Zeroizing;

use samovar_events_descriptor::{Kind, Port, parse};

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
    /// Successors that were called off, each with its node, and are yet to be unloaded.
    pub strays: Vec<(String, u32)>,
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

/// The file, which no other deployer uses meanwhile.
pub struct Store {
    pub path: PathBuf,
    _lock: File,
}

impl Store {
    /// With the state in it, or a new one.
    pub fn open(path: &Path) -> Result<(Self, State)> {
        let unusable = |cause| {
            Error::usage(format!(
                "cannot use {} ({cause}); choose another with --result",
                path.display()
            ))
        };
        let lock = File::create(path.with_added_extension("lock")).map_err(unusable)?;
        if lock.try_lock().is_err() {
            eprintln!("waiting for another deployer to finish with {}", path.display());
            lock.lock().map_err(unusable)?;
        }
        let state = match fs::read_to_string(path).map(Zeroizing::new) {
            Ok(text) => parse(&text)
                .and_then(State::from_value)
                .map_err(|cause| Error::usage(format!("{}: {cause}", path.display())))?,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => State {
                samovar_events_state: 1,
                seed: samovar_service::random().into(),
                ..State::default()
            },
            Err(cause) => return Err(unusable(cause)),
        };
        Ok((Self { path: path.into(), _lock: lock }, state))
    }

    /// Whole or not at all, and durably.
    pub fn save(&self, state: &State) -> Result<()> {
        let write = || {
            let text = Zeroizing::new(match state.format {
                Format::Json => serde_json::to_string(state)? + "\n",
                Format::Yaml => serde_saphyr::to_string(state).map_err(io::Error::other)?,
            });
            samovar_durable::replace_locked(&self.path, text.as_bytes(), Readers::Owner)
        };
        write().map_err(|cause| {
            Error::failed(format!(
                "cannot write {} ({cause}); mend that, and run this again",
                self.path.display()
            ))
        })
    }
}

impl State {
    fn from_value(value: Value) -> Result<Self, String> {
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
