//! Runs a pod's command as a process, with a loopback address and folders of its own.

use std::fs;

use samovar_service_bench::Admin;
use serde_json::Value;

use super::control_plane::ControlPlane;
use crate::support::samovar;

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// It differs between test processes, as the ports do not.
pub fn address(pod: &Value) -> String {
    let number: u8 =
        text(&pod["metadata"]["labels"]["apps.kubernetes.io/pod-index"]).parse().unwrap();
    let service = text(&pod["metadata"]["namespace"]).as_bytes()[0];
    format!("127.{}.{service}.{}", 1 + std::process::id() % 250, 1 + number)
}

fn port(pod: &Value, name: &Value) -> u64 {
    let mut ports = list(&pod["spec"]["containers"][0]["ports"]).iter();
    ports.find(|it| it["name"] == *name).unwrap()["containerPort"].as_u64().unwrap()
}

impl ControlPlane {
    /// Starts all of them, and waits until each passes its readiness probe.
    pub fn run_as_processes(&mut self, pods: &[Value]) {
        pods.iter().for_each(|pod| self.run_as_process(pod, pods));
        for pod in pods {
            let probe = &pod["spec"]["containers"][0]["readinessProbe"]["httpGet"];
            assert_eq!(probe["path"], "/health");
            let admin = Admin::at(
                format!("{}:{}", address(pod), port(pod, &probe["port"])).parse().unwrap(),
            );
            self.until("a ready pod", |_| admin.is_healthy().then_some(()));
        }
    }

    fn run_as_process(&mut self, pod: &Value, all: &[Value]) {
        let (name, container) = (text(&pod["metadata"]["name"]), &pod["spec"]["containers"][0]);
        let root = self.folder.path().join(name);
        let mut changes = vec![("0.0.0.0".to_owned(), address(pod))];
        for mount in list(&container["volumeMounts"]) {
            let folder = root.join(text(&mount["name"]));
            fs::create_dir_all(&folder).unwrap();
            for (file, content) in self.files(pod, &mount["name"], all) {
                fs::write(folder.join(file), content).unwrap();
            }
            changes.push((
                format!("{}/", text(&mount["mountPath"])),
                format!("{}/", text(&mount["name"])),
            ));
        }
        let mut command = samovar(list(&container["command"])[1..].iter().map(text));
        // As the image is read-only, nothing can be made in the home folder.
        command.env("HOME", "/dev/null").env_remove("XDG_CACHE_HOME").env_remove("XDG_DATA_HOME");
        let changed = |changes: &[(String, String)], value| {
            changes.iter().fold(text(value).to_owned(), |it, (from, to)| it.replace(from, to))
        };
        for variable in list(&container["env"]) {
            let field = variable["valueFrom"]["fieldRef"]["fieldPath"].as_str();
            let label = field.map(|it| &pod["metadata"]["labels"][it.split('\'').nth(1).unwrap()]);
            let value = changed(&changes, label.unwrap_or(&variable["value"]));
            command.env(text(&variable["name"]), &value);
            changes.push((format!("$({})", text(&variable["name"])), value));
        }
        command.args(list(&container["args"]).iter().map(|it| changed(&changes, it)));
        self.keep(name.into(), command.current_dir(root));
    }

    /// Those of a volume, with the pods' addresses for the names that the cluster's DNS gives them.
    fn files(&self, pod: &Value, volume: &Value, all: &[Value]) -> Vec<(String, String)> {
        let volume = list(&pod["spec"]["volumes"]).iter().find(|it| it["name"] == *volume).unwrap();
        let Some(name) = volume["configMap"]["name"].as_str() else { return Vec::new() };
        let map = self.get(text(&pod["metadata"]["namespace"]), &format!("configmap/{name}"));
        let resolve = |content: String, pod: &Value| {
            let [host, domain] = ["hostname", "subdomain"].map(|it| text(&pod["spec"][it]));
            content.replace(&format!("{host}.{domain}"), &address(pod))
        };
        let files = map["data"].as_object().unwrap().iter();
        files.map(|(file, it)| (file.clone(), all.iter().fold(text(it).into(), resolve))).collect()
    }

    /// Where the first port of a pod's own Service leads.
    pub fn behind_service(&self, pod: &Value) -> String {
        let [namespace, name] = ["namespace", "name"].map(|it| text(&pod["metadata"][it]));
        let spec = &self.get(namespace, &format!("service/{name}"))["spec"];
        let mut selector = spec["selector"].as_object().unwrap().iter();
        assert!(selector.all(|(label, value)| pod["metadata"]["labels"][label] == *value));
        format!("{}:{}", address(pod), port(pod, &spec["ports"][0]["targetPort"]))
    }
}
