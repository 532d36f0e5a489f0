//! The one file that describes a cluster to its servers and its clients.

use std::time::Duration;

use samovar_attest::{Digest, Policy};
use samovar_messaging_routing::{Limits, Parameters, Roles, Shape};
use serde::{Deserialize, Serialize};

use crate::Port;

/// The longest upload or mailbox.
const LONGEST: usize = 128 << 10;

/// A cluster's settings. All but the servers' addresses and `open_to_all` are bound into its quotes and sealing keys,
/// by their meaning: a field that is added later must not be serialised at its default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manifest {
    /// 2, or 1 in a cluster that 0.1.0 made, whose servers also believe accounts that are not signed.
    pub format: u32,
    /// Tells this cluster from others that have the same settings.
    pub name: String,
    /// The most accounts that there can be.
    pub users: u32,
    /// The length of every message.
    pub message_bytes: usize,
    /// The threads with which each server sorts.
    pub threads: u32,
    /// The time from one epoch to the next. Uploads are open for the first half.
    pub epoch_milliseconds: u32,
    /// How long mail waits for a user who is offline.
    pub keep_epochs: u32,
    /// How long a slot is granted for.
    pub grant_epochs: u32,
    /// How long a server may be silent before the others give up on the epoch.
    pub patience_seconds: u32,
    /// Whether servers prepare Waksman networks between epochs, which takes more work in all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub precompute: bool,
    /// Makes the benchmark's image close each epoch at this many uploads, and wait for no clock.
    /// The image that is deployed refuses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub close_at_uploads: Option<u32>,
    /// The highest priority of a user who registers with no code. Without it, a code is needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open_priority: Option<u8>,
    /// Says that the operator means people on other machines to register with no code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub open_to_all: bool,
    /// Messages in an upload, and slots in a mailbox, for contacts.
    pub token: Limits,
    /// The same for anyone.
    pub id: Limits,
    /// What the servers ask of one another, and clients of the servers.
    pub policy: Policy,
    /// The registration codes.
    #[serde(default, rename = "code", skip_serializing_if = "Vec::is_empty")]
    pub codes: Vec<Code>,
    /// The servers, numbered from 0.
    #[serde(rename = "server")]
    pub servers: Vec<Server>,
}

/// Lets whoever knows it register, with a highest priority.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    /// See [`Code::hash_of`].
    pub hash: Digest,
    /// The highest priority of those who use it.
    pub priority: u8,
}

/// One server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    /// `HOST:PORT`. It uses the next two [ports](Port) as well.
    pub address: String,
    /// What it does.
    pub roles: Vec<Role>,
}

/// See [`Roles`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Role {
    Ingestion,
    Routing,
    Storage,
}

impl Role {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Ingestion, Self::Routing, Self::Storage];
}

/// Why a manifest describes no cluster, and what to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManifestError(pub String);

impl std::fmt::Display for ManifestError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ManifestError {}

pub(crate) fn invalid(cause: impl ToString) -> ManifestError {
    ManifestError(cause.to_string())
}

impl Code {
    /// What a manifest holds of a code. Anyone can test guesses against it, so make codes random.
    pub fn hash_of(code: &str) -> Digest {
        Digest::of(&[b"samovar messaging code 1\0", code.trim().as_bytes()])
    }
}

impl Manifest {
    /// The format of a new cluster.
    pub const FORMAT: u32 = 2;

    /// Reads and checks a manifest's text.
    pub fn from_toml(text: &str) -> Result<Self, ManifestError> {
        let manifest: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let (line, cause) = (before.split('\n').count(), error.message().replace('\n', "; "));
            invalid(format!("line {line}: {cause}; `samovar messaging init` writes a manifest"))
        })?;
        manifest.check().map(|()| manifest)
    }

    /// Its text.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a manifest is all tables")
    }

    /// The text of its policy alone.
    pub fn policy_toml(&self) -> String {
        toml::to_string(&self.policy).expect("a policy is a table")
    }

    /// Checks all of it.
    pub fn check(&self) -> Result<(), ManifestError> {
        self.shape()?;
        if self.name.trim().is_empty() {
            return Err(invalid("the name is empty; give one that no other cluster has"));
        }
        self.servers.iter().try_for_each(|it| Port::Peers.of(&it.address).map(drop))?;
        self.policy.check_signer_is_private().map_err(invalid)?;
        match (self.policy.names_an_enclave(), self.policy.settings_hash) {
            (false, _) => Err(invalid("the policy names no enclave; give it an mrenclave")),
            (_, Some(_)) => Err(invalid("the manifest is its own settings-hash; remove that line")),
            _ => Ok(()),
        }
    }

    /// Refuses a manifest that only the benchmark's image can run.
    pub fn check_is_for_deployment(&self) -> Result<(), ManifestError> {
        match self.close_at_uploads {
            None => Ok(()),
            Some(_) => Err(invalid(
                "close-at-uploads is only for the image of `samovar bench messaging`; remove that line",
            )),
        }
    }

    /// What routing needs of it, once all that the servers rely on has been checked.
    pub fn shape(&self) -> Result<Shape, ManifestError> {
        if !(1..=Self::FORMAT).contains(&self.format) {
            return Err(invalid(format!("format {} is unknown; use a newer release", self.format)));
        }
        for (name, value, range) in [
            ("threads", self.threads, 1..=256),
            ("epoch-milliseconds", self.epoch_milliseconds, 20..=120_000),
            ("keep-epochs", self.keep_epochs, 1..=1_000_000_000),
            ("patience-seconds", self.patience_seconds, 1..=3600),
            ("close-at-uploads", self.close_at_uploads.unwrap_or(1), 1..=self.users.max(1)),
        ] {
            if !range.contains(&value) {
                let (least, most) = range.into_inner();
                return Err(invalid(format!("{name} is {value}; choose from {least} to {most}")));
            }
        }
        let roles = |server: &Server| {
            let [ingestion, routing, storage] = Role::ALL.map(|it| server.roles.contains(&it));
            Roles { ingestion, routing, storage }
        };
        let parameters = Parameters {
            servers: self.servers.iter().map(roles).collect(),
            users: self.users,
            message_bytes: self.message_bytes,
            token: self.token,
            id: self.id,
            longest_grant: self.grant_epochs,
        };
        let shape = Shape::new(parameters).map_err(invalid)?.with_precompute(self.precompute);
        match shape.upload_len().max(shape.mailbox_len()) {
            ..=LONGEST => Ok(shape),
            len => Err(invalid(format!(
                "an upload or a mailbox would have {len} bytes; lower message-bytes or the \
                 channels' limits, to make at most {LONGEST}"
            ))),
        }
    }

    /// The time from one epoch to the next.
    pub fn epoch(&self) -> Duration {
        Duration::from_millis(self.epoch_milliseconds.into())
    }

    /// The bytes that are bound, beside the policy.
    pub fn bound(&self) -> Vec<u8> {
        let mut bound = Self { policy: Policy::default(), open_to_all: false, ..self.clone() };
        for server in &mut bound.servers {
            server.address.clear();
            server.roles = Role::ALL.into_iter().filter(|it| server.roles.contains(it)).collect();
        }
        serde_json::to_vec(&bound).expect("a manifest has no map to fail on")
    }

    /// Reads what [`bound`](Self::bound) wrote. It has no policy and no addresses.
    pub fn from_bound(bytes: &[u8]) -> Result<Self, ManifestError> {
        serde_json::from_slice(bytes).map_err(invalid)
    }

    /// The policy by which a client knows a server of this very cluster.
    pub fn policy_for_clients(&self) -> Policy {
        let settings_hash = Some(self.policy.settings_hash_with(&self.bound()));
        Policy { settings_hash, ..self.policy.clone() }
    }

    /// The address of one port of a server.
    pub fn address(&self, server: usize, port: Port) -> Result<String, ManifestError> {
        let servers = self.servers.len();
        let unknown =
            || invalid(format!("there is no server {server}; choose one below {servers}"));
        port.of(&self.servers.get(server).ok_or_else(unknown)?.address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT_1: &str = include_str!("../tests/manifest-1.toml");

    #[test]
    fn format_1_keeps_its_settings_hash_wherever_the_servers_are_and_however_it_is_saved() {
        let hash =
            |text: &str| Manifest::from_toml(text).unwrap().policy_for_clients().settings_hash;
        assert_eq!(
            hash(FORMAT_1).unwrap().to_string(),
            "9dba7d08caae3af1c5608e3cf7fd77c1b5f0a8f3d0f4a2845cddc85a6242bd3c"
        );
        let moved = FORMAT_1.replace("127.0.0.1", "example.org").replace('\n', " # note\r\n");
        assert_eq!(hash(&moved), hash(FORMAT_1));
        assert_eq!(hash(&Manifest::from_toml(FORMAT_1).unwrap().to_toml()), hash(FORMAT_1));
        assert_ne!(hash(&FORMAT_1.replace("users = 100", "users = 101")), hash(FORMAT_1));
    }

    #[test]
    fn a_mistake_is_named() {
        for (right, wrong, named) in [
            ("users =", "user =", "line 3: unknown field `user`"),
            ("format = 1", "format = 3", "newer release"),
            (":7700", "", "HOST:PORT"),
            (":7700", ":65534", "HOST:PORT"),
            ("keep-epochs = 50", "keep-epochs = 0", "keep-epochs is 0"),
            ("message-bytes = 256", "message-bytes = 60000", "lower message-bytes"),
            ("\"routing\"", "\"storage\"", "routing role"),
            ("mrenclave =", "# mrenclave =", "names no enclave"),
        ] {
            let error = Manifest::from_toml(&FORMAT_1.replace(right, wrong)).unwrap_err();
            assert!(error.0.contains(named), "{error}");
        }
    }
}
