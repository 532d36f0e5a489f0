//! One server's pod.

use serde_json::{Value, json};

use crate::{ADMIN_PORT, FILES, Fleet, KubernetesOptions};

pub(crate) const PCCS_CA: &str = "pccs.pem";

/// The Dockerfile's.
const USER: u32 = 10001;
const STATE: &str = "/var/lib/samovar";
const AESM: &str = "/var/run/aesmd";

/// For the program itself, and an enclave's code and stacks.
const SPARE_MEMORY: u64 = 64 << 20;

pub(crate) fn mebibytes(bytes: u64) -> String {
    format!("{}Mi", bytes.div_ceil(1 << 20))
}

impl KubernetesOptions {
    pub(crate) fn pod(&self, fleet: &Fleet, has_files: bool) -> Value {
        let mut mounts = vec![("state", STATE), ("scratch", "/tmp")];
        let mut volumes = vec![json!({ "name": "scratch", "emptyDir": {} })];
        if fleet.disk.is_none() {
            volumes.push(json!({ "name": "state", "emptyDir": {} }));
        }
        if has_files {
            mounts.push(("files", FILES));
            volumes.push(
                json!({ "name": "files", "configMap": { "name": self.name(fleet.service) } }),
            );
        }
        if self.is_on_sgx() {
            mounts.push(("aesmd-socket", AESM));
            let folder = json!({ "path": AESM, "type": "Directory" });
            volumes.push(json!({ "name": "aesmd-socket", "hostPath": folder }));
        }
        let apart = json!({
            "topologyKey": "kubernetes.io/hostname",
            "labelSelector": { "matchLabels": self.labels(fleet) },
        });
        json!({
            "containers": [self.container(fleet, &mounts)],
            "volumes": volumes,
            "nodeSelector": { "kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux" },
            "affinity": { "podAntiAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": [{ "weight": 100, "podAffinityTerm": apart }],
            } },
            "automountServiceAccountToken": false,
            // Their variables would begin with SAMOVAR_, as the program's own do.
            "enableServiceLinks": false,
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "fsGroupChangePolicy": "OnRootMismatch",
                "supplementalGroups": Value::from_iter(self.sgx_group),
                "seccompProfile": { "type": "RuntimeDefault" },
            },
        })
    }

    pub(crate) fn reactor_options(&self) -> Vec<String> {
        let mut options = vec![format!("--admin=0.0.0.0:{ADMIN_PORT}")];
        options.extend(self.max_connections.map(|most| format!("--max-connections={most}")));
        options.extend(self.max_per_address.map(|most| format!("--max-per-address={most}")));
        options
    }

    fn container(&self, fleet: &Fleet, mounts: &[(&str, &str)]) -> Value {
        let mut common = [vec![format!("--on={}", self.on)], self.reactor_options()].concat();
        common.extend(self.hardening.argument().map(String::from));
        let ports =
            fleet.ports.iter().map(|it| (it.name, it.number)).chain([("admin", ADMIN_PORT)]);
        let ports = ports.map(|(name, number)| json!({ "name": name, "containerPort": number }));
        let mounts = mounts.iter().map(|(name, path)| json!({ "name": name, "mountPath": path }));
        let probe = |path, period: u32, failures: u32| {
            json!({
                "httpGet": { "path": path, "port": "admin" },
                "periodSeconds": period,
                "timeoutSeconds": 5,
                "failureThreshold": failures,
            })
        };
        json!({
            "name": "samovar",
            "image": self.image,
            "command": ["samovar", fleet.service],
            "args": ([&fleet.arguments[..], &common].concat()),
            "env": self.environment(),
            "ports": Value::from_iter(ports),
            "volumeMounts": Value::from_iter(mounts),
            "resources": self.resources(fleet),
            // `/health` fails while a peer is away, which is no reason to restart this server.
            "startupProbe": probe("/metrics", 5, 120),
            "livenessProbe": probe("/metrics", 10, 6),
            "readinessProbe": probe("/health", 5, 3),
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": { "drop": ["ALL"] },
            },
        })
    }

    fn environment(&self) -> Vec<Value> {
        let number = json!({ "fieldPath": "metadata.labels['apps.kubernetes.io/pod-index']" });
        let values = [
            // Simulated data is sealed to this file, so the two stay together.
            ("SAMOVAR_MACHINE", Some(format!("{STATE}/machine.json"))),
            // Kubernetes would expand `$(NAME)`.
            ("SAMOVAR_PCCS", self.pccs.as_ref().map(|url| url.replace('$', "$$"))),
            ("SAMOVAR_PCCS_CA", self.pccs_ca.as_ref().map(|_| format!("{FILES}/{PCCS_CA}"))),
        ];
        let values =
            values.into_iter().filter_map(|(name, it)| Some(json!({ "name": name, "value": it? })));
        values
            .chain([json!({ "name": "SERVER_NUMBER", "valueFrom": { "fieldRef": number } })])
            .collect()
    }

    /// On SGX, an enclave's memory is not the machine's, and Intel's device plugin hands it out.
    fn resources(&self, fleet: &Fleet) -> Value {
        let [host, enclave] =
            [fleet.host_memory, fleet.enclave_memory].map(|it| it.saturating_add(SPARE_MEMORY));
        let requests = |memory| json!({ "cpu": fleet.threads, "memory": mebibytes(memory) });
        match self.is_on_sgx() {
            true => json!({
                "requests": requests(host),
                "limits": { "sgx.intel.com/enclave": 1, "sgx.intel.com/epc": mebibytes(enclave) },
            }),
            false => json!({ "requests": requests(host.saturating_add(enclave)) }),
        }
    }
}
