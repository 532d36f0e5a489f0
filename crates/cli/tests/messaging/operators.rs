use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use super::cluster::{Cluster, QUICK, ports};
use crate::support::{Background, Run, eventually};

pub fn terminate(process: &mut Background) -> i32 {
    kill_process(Pid::from_child(&process.0), Signal::TERM).unwrap();
    process.status()
}

fn children(process: &Background) -> Vec<Pid> {
    let id = process.0.id();
    let list = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
    list.split_whitespace().filter_map(|it| Pid::from_raw(it.parse().ok()?)).collect()
}

#[test]
fn up_runs_a_cluster_restarts_a_killed_server_and_keeps_its_mail() {
    let cluster = Cluster::new("sim");
    let start = |options: &[&str]| {
        let mut up = cluster.spawn("up", cluster.messaging(&["up", "."]).args(options));
        cluster.await_output(
            "up.out",
            "register --manifest ./cluster.toml --allow-simulated\n",
            &mut up,
        );
        up
    };
    let mut up = start(&[&QUICK[..], &[&ports(), "--servers=2"]].concat());
    cluster.introduce();
    cluster.run("alice", &["send", "bob", "one"]).succeeded();
    children(&up).into_iter().for_each(|server| kill_process(server, Signal::KILL).unwrap());
    cluster.run("alice", &["send", "bob", "two"]).succeeded();
    let servers = children(&up);
    assert_eq!((servers.len(), terminate(&mut up)), (2, 0));
    assert!(servers.iter().all(|it| !fs::exists(format!("/proc/{}", it.as_raw_pid())).unwrap()));

    let up = start(&[]);
    assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), "alice: one\nalice: two\n");
    let servers = children(&up);
    drop(up);
    let is_running = |it: &Pid| {
        fs::read(format!("/proc/{}/cmdline", it.as_raw_pid())).is_ok_and(|it| !it.is_empty())
    };
    eventually("the servers to follow", || (!servers.iter().any(is_running)).then_some(()));
}

#[test]
fn a_server_refuses_what_it_cannot_run() {
    let mut cluster = Cluster::start("sim", 1, &[]);
    let serve =
        |cluster: &Cluster, options: &[&str]| cluster.messaging(&["serve"]).args(options).ran();
    cluster.messaging(&["init"]).ran().refused(&["cluster.toml", "exists"]);
    cluster.messaging(&["init", "-o=a", "--bytes=64"]).ran().refused(&["128 bytes"]);
    cluster.messaging(&["init", "-o=a", "--server=a:1=storage"]).ran().refused(&["ingestion role"]);
    serve(&cluster, &["--server=1"]).refused(&["no server 1"]);
    serve(&cluster, &["--server=0"]).ended(1, &["another process is using it"]);
    serve(&cluster, &["--server=0", "--data=other"]).ended(1, &["cannot listen"]);
    cluster.register("alice");
    assert_eq!(terminate(cluster.servers[0].as_mut().unwrap()), 0);
    serve(&cluster, &["--server=0", "--on=native", "--data=third"])
        .ended(1, &["policy does not name"]);

    let edited = cluster.read("cluster.toml").replace("users = 20", "users = 21");
    fs::write(cluster.path().join("edited.toml"), edited).unwrap();
    serve(&cluster, &["--server=0", "--manifest=edited.toml"])
        .ended(2, &["sealed to other settings"]);
    let state = cluster.path().join("server-0/records/accounts-0");
    let mut bytes = fs::read(&state).unwrap();
    bytes[3] ^= 1;
    fs::write(&state, bytes).unwrap();
    serve(&cluster, &["--server=0"]).ended(1, &["accounts-0", "backup"]);
}

#[test]
fn operators_commands_refuse_the_benchmarks_switch() {
    let cluster = Cluster::new("sim");
    cluster.init(&[&ports(), "--servers=1"]);
    let edited =
        cluster.read("cluster.toml").replace("users = 20", "users = 20\nclose-at-uploads = 1");
    fs::write(cluster.path().join("cluster.toml"), edited).unwrap();
    for command in
        ["serve --server=0", "upgrade --server=0", "up .", "init --from=cluster.toml -o=a"]
    {
        let words: Vec<_> = command.split(' ').collect();
        let ran = cluster.messaging(&words).ran();
        assert!(ran.stderr.contains("close-at-uploads is only for"), "{command}: {}", ran.stderr);
    }
    assert!(!cluster.path().join("server-0").exists());
}

#[test]
fn an_approved_upgrade_keeps_accounts_and_waiting_mail() {
    let mut cluster = Cluster::new("sim");
    let key = |cluster: &Cluster, name| {
        let made = cluster.samovar(&["key", "new", "upgrade", "-o", name]).ran();
        made.succeeded()
            .split(|it: char| !it.is_ascii_hexdigit())
            .find(|it| it.len() == 64)
            .unwrap()
            .to_owned()
    };
    let public = key(&cluster, "KEY");
    cluster.init(&[&ports(), "--servers=1", "--upgrade-key", &public]);
    cluster.serve_all(1);
    cluster.introduce();
    cluster.run("alice", &["send", "bob", "from before"]).succeeded();
    cluster.servers.clear();

    let larger = cluster.read("cluster.toml").replace("users = 20", "users = 2000");
    fs::write(cluster.path().join("edited.toml"), larger).unwrap();
    fs::remove_file(cluster.path().join("cluster.toml")).unwrap();
    cluster.messaging(&["init", "--from=edited.toml"]).ran().succeeded();
    let upgrade =
        |options: &[&str]| cluster.messaging(&["upgrade", "--server=0"]).args(options).ran();
    let command = upgrade(&[]).succeeded().to_owned();
    key(&cluster, "OTHER");
    for key in ["OTHER", "KEY"] {
        let command = command.replace("KEY", key);
        let words: Vec<_> = command.split_whitespace().skip(1).collect();
        cluster.samovar(&words).args(["-o", &format!("{key}.json")]).ran().succeeded();
    }
    upgrade(&["--approval=OTHER.json"]).ended(1, &["approval"]);
    assert!(upgrade(&["--approval=KEY.json"]).succeeded().starts_with("upgraded to "));

    cluster.serve_all(1);
    cluster.run("bob", &["inbox"]).ended(1, &["is not the manifest's"]);
    cluster.run("bob", &["trust", "--allow-simulated"]).succeeded();
    assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), "alice: from before\n");
}
