//! Writes the Kubernetes objects that run a service. Knows no service.
//!
//! A service's `kubernetes` command flattens [`KubernetesOptions`] into its arguments, describes
//! its servers in a [`Fleet`], and prints [`KubernetesOptions::objects`].

mod network;
mod options;
mod pod;
mod relays;
mod set;

use std::collections::BTreeMap;

use samovar_command::{Error, Result, tell};
use samovar_host::Backend;
use samovar_image::Size;
use samovar_launch::Place;
use serde_json::{Value, json};

pub use options::KubernetesOptions;
pub use relays::Relays;

/// The folder in which a server finds its [`files`](Fleet::files).
pub const FILES: &str = "/etc/samovar";

/// A folder that outlasts the server's pod, if it has a [`disk`](Fleet::disk).
pub const DATA: &str = "/var/lib/samovar/data";

/// In an [argument](Fleet::arguments), this becomes the server's number, from 0.
pub const NUMBER: &str = "$(SERVER_NUMBER)";

/// The port of `/health` and `/metrics`.
const ADMIN_PORT: u16 = 9100;

/// What a ConfigMap holds at most.
const MOST_FILE_BYTES: usize = 1 << 20;

/// The servers of one service. They differ only in their numbers.
pub struct Fleet {
    /// The service's command, such as `messaging`.
    pub service: &'static str,
    /// What follows that command, but for the options of every server. None may come from a user.
    pub arguments: Vec<String>,
    /// The ports of each.
    pub ports: Vec<Port>,
    /// For each server, the number at which its first public port is offered. The others follow.
    pub offered_at: Vec<u16>,
    /// Text files by their names.
    pub files: BTreeMap<&'static str, String>,
    /// The bytes that a server's enclaves commit.
    pub enclave_memory: u64,
    /// The bytes that its host may queue besides.
    pub host_memory: u64,
    /// The threads that it keeps busy.
    pub threads: u32,
    /// The most bytes that it stores, if it stores any.
    pub disk: Option<u64>,
    /// What stands between the servers and their clients, if anything.
    pub relays: Option<Relays>,
}

/// A port that servers listen at.
pub struct Port {
    /// Up to 15 small letters.
    pub name: &'static str,
    /// Its number.
    pub number: u16,
    /// Whether clients use it, or else only the fleet's own servers.
    pub is_public: bool,
}

impl KubernetesOptions {
    /// The host name by which the servers of `service` reach one of their number.
    pub fn host(&self, service: &str, number: usize) -> String {
        let name = self.name(service);
        format!("{name}-{number}.{name}")
    }

    /// All objects, as YAML for `kubectl apply`.
    pub fn objects(&self, fleet: &Fleet) -> Result<String> {
        if self.is_on_sgx() && self.pccs.is_none() {
            return Err(Error::usage("on sgx, servers need collateral; give --pccs URL"));
        }
        self.on.warn_if_unprotected();
        let files = self.files(fleet)?;
        // Applying the objects is what orders the volumes, and they can be terabytes.
        if let Some(size) = self.volume_size(fleet).filter(|_| self.storage.is_none()) {
            tell(format_args!(
                "each server claims a volume of {}; --storage changes that",
                Size(size)
            ));
        }
        let mut objects = self.local_volumes(fleet)?;
        if !files.is_empty() {
            objects.push(self.object(fleet, "v1", "ConfigMap", "data", json!(files)));
        }
        objects.extend(self.network(fleet));
        objects.push(self.stateful_set(fleet, &files));
        objects.extend(self.relays(fleet));
        let documents = objects.iter().map(|it| serde_saphyr::to_string(it).map_err(Error::failed));
        Ok(documents.collect::<Result<Vec<_>>>()?.join("---\n").trim_end().into())
    }

    fn files(&self, fleet: &Fleet) -> Result<BTreeMap<&'static str, String>> {
        let mut files = fleet.files.clone();
        files.extend(self.pccs_certificate()?.map(|text| (pod::PCCS_CA, text)));
        if files.values().map(String::len).sum::<usize>() > MOST_FILE_BYTES {
            return Err(Error::usage("its files pass the 1 MiB of a ConfigMap; shorten them"));
        }
        Ok(files)
    }

    fn name(&self, service: &str) -> String {
        self.name.clone().unwrap_or_else(|| format!("samovar-{service}"))
    }

    fn is_on_sgx(&self) -> bool {
        self.on == Place::Enclave(Backend::Sgx)
    }

    fn labels(&self, fleet: &Fleet) -> Value {
        json!({
            "app.kubernetes.io/name": format!("samovar-{}", fleet.service),
            "app.kubernetes.io/instance": self.name(fleet.service),
        })
    }

    /// An object with the fleet's name, and `content` under `key`.
    fn object(&self, fleet: &Fleet, version: &str, kind: &str, key: &str, content: Value) -> Value {
        let metadata = json!({ "name": self.name(fleet.service), "labels": self.labels(fleet) });
        json!({ "apiVersion": version, "kind": kind, "metadata": metadata, key: content })
    }
}
