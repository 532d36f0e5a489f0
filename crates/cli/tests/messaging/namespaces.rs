//! Each server on a network of its own, joined by a bridge. Nothing here can reach beyond them.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::rc::Rc;

use super::cluster::Cluster;
use crate::support::{Background, Run, installed, needs};

const SERVERS: usize = 3;

/// A namespace lasts as long as the process that holds it.
struct Namespace(Background);

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

impl Namespace {
    fn new(parent: Option<&Self>) -> Self {
        let mut unshare = Command::new("unshare");
        unshare.args((parent.is_none() && !is_root()).then_some("--map-root-user"));
        unshare.args(["--net", "sh", "-c", "echo; exec cat"]);
        let mut holder = if let Some(parent) = parent { parent.enter(&unshare) } else { unshare };
        let mut holder = holder.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let has_entered = BufReader::new(holder.stdout.as_mut().unwrap()).lines().next().is_some();
        let namespace = Self(Background(holder));
        assert!(has_entered, "this test needs network namespaces");
        namespace
    }

    fn enter(&self, command: &Command) -> Command {
        let mut entering = Command::new("nsenter");
        entering.args(["--net", "--target", &self.0.0.id().to_string()]);
        entering.args(if is_root() { &[][..] } else { &["--user", "--preserve-credentials"] });
        entering.arg(command.get_program()).args(command.get_args());
        entering.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.get_current_dir().inspect(|folder| _ = entering.current_dir(folder));
        entering
    }

    fn ip(&self, commands: &str) {
        self.enter(Command::new("ip").args(["-batch", "-"]))
            .fed(commands.replace("; ", "\n").as_bytes())
            .succeeded();
    }
}

#[test]
fn a_conversation_outlives_a_kill_and_a_partition() {
    if !["ip", "unshare", "nsenter"].into_iter().all(installed) {
        return;
    }
    let mut trial = Command::new("unshare");
    trial.args((!is_root()).then_some("--map-root-user")).args(["--net", "true"]);
    if !needs("network namespaces", trial.output().unwrap().status.success()) {
        return;
    }
    let hub = Rc::new(Namespace::new(None));
    hub.ip(
        "link add name hub type bridge; address add 192.0.2.100/24 dev hub; link set dev hub up",
    );
    let hosts: Vec<_> = (1..=SERVERS).map(|_| Namespace::new(Some(&hub))).collect();
    let mut options = vec!["--open".into()];
    for (number, host) in (1..).zip(&hosts) {
        let holder = host.0.0.id();
        hub.ip(&format!("link add wire{number} type veth peer name wire netns {holder}; link set wire{number} master hub up"));
        host.ip(&format!(
            "address add 192.0.2.{number}/24 dev wire; link set wire up; link set lo up"
        ));
        options.push(format!("--server=192.0.2.{number}:7700"));
    }
    let (mut cluster, outside) = (Cluster::new("sim"), hub.clone());
    cluster.place =
        Box::new(move |server, command| server.map_or(&*outside, |it| &hosts[it]).enter(&command));
    cluster.init(&options.iter().map(|it| &**it).collect::<Vec<_>>());
    cluster.serve_all(SERVERS);
    cluster.introduce();

    let chat = |user, with| {
        cluster.spawn(user, cluster.as_user(user, &["chat", with]).stdin(Stdio::piped()))
    };
    let (mut alice, mut bob) = (chat("alice", "bob"), chat("bob", "alice"));
    let (mut typed, mut expected) = (alice.0.stdin.take().unwrap(), String::new());
    let mut say = |word: &str| {
        let line = format!("{word} ").repeat(150);
        writeln!(typed, "{line}").unwrap();
        expected += &format!("alice: {line}\n");
    };
    say("before");
    cluster.await_output("bob.out", "before", &mut bob);
    say("during the kill");
    cluster.serve(0);
    cluster.await_output("alice.out", "#2 was delivered", &mut alice);

    hub.ip("link set wire3 nomaster");
    say("during the partition");
    let mut leader = cluster.servers[0].take().unwrap();
    cluster.await_output("server-0.err", r#""lost a server","server":"2""#, &mut leader);
    assert!(!cluster.read("bob.out").contains("partition"));
    hub.ip("link set wire3 master hub");
    cluster.await_output("alice.out", "#3 was delivered", &mut alice);
    cluster.await_output("bob.out", "partition \n", &mut bob);
    assert_eq!(cluster.read("bob.out"), expected);
}
