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
            "volumeClaimTemplates": Value::from_iter(self.volume_size(fleet).map(|it| self.claim(it))),
        });
        self.object(fleet, "apps/v1", "StatefulSet", "spec", spec)
    }

    pub(crate) fn volume_size(&self, fleet: &Fleet) -> Option<u64> {
        fleet.disk.map(|most| self.storage.unwrap_or(most.saturating_add(SPARE_DISK)))
    }

    fn claim(&self, size: u64) -> Value {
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
