//! etcd, kube-apiserver and kube-controller-manager, on loopback.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Background, Ran, Run, eventually, installed, samovar};

const TOOLS: [&str; 5] =
    ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl"];

pub struct ControlPlane {
    processes: Vec<(String, Background)>,
    pub folder: TempDir,
}

impl ControlPlane {
    pub fn start() -> Option<Self> {
        if !TOOLS.into_iter().all(installed) {
            return None;
        }
        let mut it = Self { processes: Vec::new(), folder: tempfile::tempdir().unwrap() };
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [store, peer, api] = listeners.map(|it| it.local_addr().unwrap().port());
        let [store, peer] = [store, peer].map(|port| format!("http://127.0.0.1:{port}"));
        let token = format!("{:x}", fastrand::u128(..));
        it.write("tokens.csv", &format!("{token},admin,admin,system:masters\n"));
        let cluster = json!({ "server": format!("https://127.0.0.1:{api}"), "insecure-skip-tls-verify": true });
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{ "name": "test", "cluster": cluster }],
            "users": [{ "name": "test", "user": { "token": token } }],
            "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test" } }],
        });
        it.write("config", &config.to_string());
        it.tool("openssl genrsa -out accounts.key 2048").ran().succeeded();
        it.spawn(&format!(
            "etcd --data-dir=etcd --listen-client-urls={store} --advertise-client-urls={store} \
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        ));
        it.spawn(&format!(
            "kube-apiserver --etcd-servers={store} --bind-address=127.0.0.1 --secure-port={api} \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=certificates \
             --token-auth-file=tokens.csv --service-cluster-ip-range=10.96.0.0/16 \
             --service-account-issuer=test --service-account-key-file=accounts.key \
             --service-account-signing-key-file=accounts.key"
        ));
        it.until("the API server", |it| {
            (it.kubectl("get --raw /readyz").ran().status == 0).then_some(())
        });
        it.spawn(
            "kube-controller-manager --kubeconfig=config --secure-port=0 --leader-elect=false \
             --controllers=statefulset,serviceaccount",
        );
        Some(it)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn tool(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.folder);
        command
    }

    fn spawn(&mut self, line: &str) {
        let mut command = self.tool(line);
        let name = command.get_program().to_str().unwrap().to_owned();
        self.keep(name, &mut command);
    }

    /// Starts a process that must last as long as the test.
    pub fn keep(&mut self, name: String, command: &mut Command) {
        let log = File::create(self.folder.path().join(format!("{name}.log"))).unwrap();
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        self.processes.push((name, Background(child)));
    }

    pub fn until<T>(&mut self, what: &str, condition: impl Fn(&Self) -> Option<T>) -> T {
        eventually(what, || {
            for (name, process) in &mut self.processes {
                let log = || fs::read_to_string(self.folder.path().join(format!("{name}.log")));
                assert!(process.0.try_wait().unwrap().is_none(), "{}", log().unwrap());
            }
            std::thread::sleep(std::time::Duration::from_millis(300));
            condition(self)
        })
    }

    pub fn kubectl(&self, line: &str) -> Command {
        self.tool(&format!("kubectl --kubeconfig=config --cache-dir=cache {line}"))
    }

    pub fn samovar(&self, line: &str) -> Ran {
        let mut command = samovar(line.split_whitespace());
        command.env("XDG_STATE_HOME", self.folder.path().join("state"));
        command.current_dir(&self.folder).env("SAMOVAR_MACHINE", "machine.json").ran()
    }

    /// Refuses unknown fields, and anything that draws a warning.
    pub fn apply(&self, namespace: &str, objects: &str) -> Ran {
        self.kubectl(&format!("apply -n {namespace} --validate=strict --warnings-as-errors -f -"))
            .fed(objects.as_bytes())
    }

    /// Makes a namespace at a level of the Pod Security Standards.
    pub fn namespace(&self, name: &str, level: &str) {
        let labels = json!({ "pod-security.kubernetes.io/enforce": level });
        let metadata = json!({ "name": name, "labels": labels });
        let namespace = json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": metadata });
        self.apply(name, &namespace.to_string()).succeeded();
    }

    pub fn get(&self, namespace: &str, what: &str) -> Value {
        self.kubectl(&format!("get -n {namespace} -o json {what}")).ran().json()
    }

    /// Applies what a command prints to a new namespace, and gives the pods that come of it.
    pub fn deploy(&mut self, namespace: &str, level: &str, line: &str) -> Vec<Value> {
        self.namespace(namespace, level);
        self.until("an account", |it| {
            it.get(namespace, "serviceaccounts")["items"].get(0).map(drop)
        });
        self.apply(namespace, self.samovar(line).succeeded()).succeeded();
        let wanted = self.get(namespace, "statefulsets")["items"][0]["spec"]["replicas"].clone();
        self.until("pods", |it| {
            let failures = it.get(namespace, "events --field-selector=reason=FailedCreate");
            assert_eq!(failures["items"], json!([]));
            it.get(namespace, "pods")["items"].as_array().filter(|it| it.len() == wanted).cloned()
        })
    }
}
