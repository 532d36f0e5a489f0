//! The StatefulSet, and the claims for its volumes.

use std::collections::BTreeMap;

use samovar_attest::Digest;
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
            "volumeClaimTemplates": Value::from_iter(fleet.disk.map(|bytes| self.claim(bytes))),
        });
        self.object(fleet, "apps/v1", "StatefulSet", "spec", spec)
    }

    fn claim(&self, most_stored: u64) -> Value {
        let size = self.storage.unwrap_or(most_stored.saturating_add(SPARE_DISK));
        let mut spec = json!({
            "accessModes": ["ReadWriteOnce"],
            "resources": { "requests": { "storage": mebibytes(size) } },
        });
        if let Some(class) = &self.storage_class {
            spec["storageClassName"] = json!(class);
        }
        json!({ "metadata": { "name": "state" }, "spec": spec })
    }
}
