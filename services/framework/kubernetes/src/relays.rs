//! A Deployment of relays in front of each server.

use serde_json::{Value, json};

use crate::pod::mebibytes;
use crate::{Fleet, KubernetesOptions};

/// A relay's queues, and the kernel's buffers for its sockets.
const MEMORY: u64 = 384 << 20;

/// The relays of a [`Fleet`]. They take over its public ports.
pub struct Relays {
    /// How many there are for each server.
    pub replicas: u16,
    /// The port at which a server takes them.
    pub port: u16,
    /// What follows the service's command, given the server's host name.
    pub arguments: fn(&str) -> Vec<String>,
}

impl KubernetesOptions {
    /// Those of one server's relays, or of all servers'.
    pub(crate) fn relay_labels(&self, fleet: &Fleet, server: Option<usize>) -> Value {
        let mut labels = self.labels(fleet);
        labels["app.kubernetes.io/name"] = format!("samovar-{}-relay", fleet.service).into();
        if let Some(server) = server {
            labels["samovar/server"] = server.to_string().into();
        }
        labels
    }

    pub(crate) fn relays(&self, fleet: &Fleet) -> Vec<Value> {
        let Some(relays) = &fleet.relays else { return Vec::new() };
        let deployment = |server| {
            let labels = self.relay_labels(fleet, Some(server));
            let spec = json!({
                "replicas": relays.replicas,
                "selector": { "matchLabels": labels },
                "template": { "metadata": { "labels": labels }, "spec": self.relay_pod(fleet, relays, server) },
            });
            let mut object = self.object(fleet, "apps/v1", "Deployment", "spec", spec);
            object["metadata"]["name"] =
                format!("{}-{server}-relay", self.name(fleet.service)).into();
            object
        };
        (0..fleet.offered_at.len()).map(deployment).collect()
    }

    /// A server's pod, without all that an enclave and its data need.
    fn relay_pod(&self, fleet: &Fleet, relays: &Relays, server: usize) -> Value {
        let mut pod = self.pod(fleet, false);
        let arguments = (relays.arguments)(&self.host(fleet.service, server));
        (pod["volumes"], pod["affinity"]) = (json!([]), json!({}));
        let container = &mut pod["containers"][0];
        (container["env"], container["volumeMounts"]) = (json!([]), json!([]));
        container["args"] = [arguments, self.reactor_options()].concat().into();
        container["resources"] = json!({ "requests": { "cpu": 1, "memory": mebibytes(MEMORY) } });
        pod
    }
}
