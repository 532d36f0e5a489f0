//! The StatefulSet, and the claims for its volumes.

use std::collections::BTreeMap;

use samovar_attest::Digest;
use samovar_command::text::count;
use samovar_command::{Error, Result, tell};
use serde_json::{Value, json};

use crate::pod::mebibytes;
use crate::{Fleet, KubernetesOptions};

/// For the images that a server keeps, one for each release, and for the file system itself.
const SPARE_DISK: u64 = 1 << 30;

impl KubernetesOptions {
    pub(crate) fn stateful_set(&self, fleet: &Fleet, files: &BTreeMap<&str, String>) -> Value {
        // Servers read their files once, so a change has to restart them.
        let hash = Digest::of(&[json!(files).to_string().as_bytes()]).to_string();
        let spec = json!({
            "replicas": fleet.offered_at.len(),
            "serviceName": self.name(fleet.service),
            // In order, the first would wait to be ready for peers that wait for it.
            "podManagementPolicy": "Parallel",
            "selector": { "matchLabels": self.labels(fleet) },
            "template": {
                "metadata": { "labels": self.labels(fleet), "annotations": { "samovar/files": hash } },
                "spec": self.pod(fleet, !files.is_empty()),
            },
            "volumeClaimTemplates": Value::from_iter(self.volume_size(fleet).map(|it| self.claim(fleet, it))),
        });
        self.object(fleet, "apps/v1", "StatefulSet", "spec", spec)
    }

    pub(crate) fn volume_size(&self, fleet: &Fleet) -> Option<u64> {
        fleet.disk.map(|most| self.storage.unwrap_or(most.saturating_add(SPARE_DISK)))
    }

    fn local_class(&self, fleet: &Fleet) -> String {
        format!("{}-local", self.name(fleet.service))
    }

    /// A volume on each of `--nodes`. Sealed data opens only on the CPU that sealed it, and a pod goes
    /// where its volume is.
    pub(crate) fn local_volumes(&self, fleet: &Fleet) -> Result<Vec<Value>> {
        let Some(size) = self
            .volume_size(fleet)
            .filter(|_| self.is_on_sgx() && self.storage_class.is_none() || !self.nodes.is_empty())
        else {
            return Ok(Vec::new());
        };
        if self.nodes.len() != fleet.offered_at.len() {
            return Err(Error::usage(format!(
                "sealed data opens only on the machine that sealed it, so a server must not move; give --nodes with {}, or a --storage-class of local volumes",
                count(fleet.offered_at.len(), "name")
            )));
        }
        let volume = |(number, node): (usize, &String)| {
            let name = format!("{}-{number}", self.name(fleet.service));
            tell(format_args!("on {node}, make the folder /var/lib/samovar/{name}"));
            let on_its_node =
                json!({ "key": "kubernetes.io/hostname", "operator": "In", "values": [node] });
            let spec = json!({
                "accessModes": ["ReadWriteOnce"],
                "capacity": { "storage": mebibytes(size) },
                "storageClassName": self.local_class(fleet),
                "persistentVolumeReclaimPolicy": "Retain",
                "local": { "path": format!("/var/lib/samovar/{name}") },
                "nodeAffinity": { "required": { "nodeSelectorTerms": [{ "matchExpressions": [on_its_node] }] } },
            });
            let mut volume = self.object(fleet, "v1", "PersistentVolume", "spec", spec);
            volume["metadata"]["name"] = json!(name);
            volume
        };
        Ok(self.nodes.iter().enumerate().map(volume).collect())
    }

    fn claim(&self, fleet: &Fleet, size: u64) -> Value {
        let mut spec = json!({
            "accessModes": ["ReadWriteOnce"],
            "resources": { "requests": { "storage": mebibytes(size) } },
        });
        if let Some(class) = self
            .storage_class
            .clone()
            .or_else(|| self.nodes.first().map(|_| self.local_class(fleet)))
        {
            spec["storageClassName"] = json!(class);
        }
        json!({ "metadata": { "name": "state" }, "spec": spec })
    }
}
