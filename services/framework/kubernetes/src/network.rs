//! How servers find one another, how clients find them, and who may connect.

use serde_json::{Value, json};

use crate::{ADMIN_PORT, Fleet, KubernetesOptions, Port};

impl KubernetesOptions {
    pub(crate) fn network(&self, fleet: &Fleet) -> Vec<Value> {
        let each = fleet.offered_at.iter().enumerate();
        let each = each.map(|(number, first)| self.for_clients(fleet, number, *first));
        [self.policy(fleet), self.for_peers(fleet)].into_iter().chain(each).collect()
    }

    /// Gives each pod a host name. A server may be ready only once it has reached the others, so
    /// the names cannot wait for that.
    fn for_peers(&self, fleet: &Fleet) -> Value {
        let ports =
            fleet.ports.iter().map(|it| (it.name, it.number)).chain([("admin", ADMIN_PORT)]);
        let spec = json!({
            "clusterIP": "None",
            "publishNotReadyAddresses": true,
            "selector": self.labels(fleet),
            "ports": Value::from_iter(ports.map(|(name, port)| json!({ "name": name, "port": port }))),
        });
        self.object(fleet, "v1", "Service", "spec", spec)
    }

    /// A client needs a certain server, so each has a Service of its own.
    fn for_clients(&self, fleet: &Fleet, number: usize, first: u16) -> Value {
        let pod = format!("{}-{number}", self.name(fleet.service));
        let public = fleet.ports.iter().filter(|it| it.is_public).zip(u32::from(first)..);
        let port = |(it, port): (&Port, u32)| json!({ "name": it.name, "port": port, "targetPort": it.name });
        let spec = json!({
            "type": self.service_type,
            "selector": match fleet.relays {
                Some(_) => self.relay_labels(fleet, Some(number)),
                None => json!({ "statefulset.kubernetes.io/pod-name": pod }),
            },
            "ports": Value::from_iter(public.map(port)),
        });
        let mut service = self.object(fleet, "v1", "Service", "spec", spec);
        service["metadata"]["name"] = pod.into();
        service
    }

    /// Public ports are open to all, metrics to the cluster's pods, and the rest to the fleet.
    fn policy(&self, fleet: &Fleet) -> Value {
        let public = fleet.ports.iter().filter(|it| it.is_public);
        let own = json!({ "matchLabels": self.labels(fleet) });
        let mut ingress = vec![
            json!({ "ports": Value::from_iter(public.map(|it| json!({ "port": it.number }))) }),
            json!({ "ports": [{ "port": ADMIN_PORT }], "from": [{ "namespaceSelector": {} }] }),
            json!({ "from": [{ "podSelector": own }] }),
        ];
        ingress.extend(fleet.relays.as_ref().map(|it| {
            let relays = json!({ "matchLabels": self.relay_labels(fleet, None) });
            json!({ "ports": [{ "port": it.port }], "from": [{ "podSelector": relays }] })
        }));
        let spec = json!({ "podSelector": own, "policyTypes": ["Ingress"], "ingress": ingress });
        self.object(fleet, "networking.k8s.io/v1", "NetworkPolicy", "spec", spec)
    }
}
