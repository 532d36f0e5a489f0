//! What users refuse of an operator, and what an operator is kept from doing by mistake.

use std::fs::{self, File};

use super::cluster::{Cluster, QUICK, ports};
use crate::support::Run;

/// Nothing listens there, so a manifest that is not refused gets as far as the network.
#[test]
fn a_user_refuses_a_manifest_that_would_let_the_operator_in_unless_told_otherwise() {
    let cluster = Cluster::new("sgx");
    cluster.init(&[&ports(), "--servers=1"]);
    let honest = cluster.read("cluster.toml");
    let pin = honest.lines().find(|it| it.starts_with("mrenclave")).unwrap();
    let register = |manifest: &str, options: &str| {
        fs::write(cluster.path().join("offered.toml"), manifest).unwrap();
        let words = format!("register -m offered.toml --timeout=1ms {options}");
        cluster.run("alice", &words.split_whitespace().collect::<Vec<_>>())
    };
    let other = "ab".repeat(32);
    let earlier = "2e11543147900baff8231dc162e2657b4b4e10844d9bed811c987ca7e221af0a";
    register(&honest, "").ended(1, &["cannot reach"]);
    register(&honest.replace(pin, &format!("mrenclave = {earlier:?}")), "")
        .ended(1, &["cannot reach"]);
    for (right, wrong, option) in [
        (pin, format!("mrenclave = {other:?}"), format!("--mrenclave {other}")),
        (pin, pin.replace(']', &format!(", {other:?}]")), format!("--mrenclave {other}")),
        (pin, format!("mrsigner = {other:?}"), format!("--mrsigner {other}")),
        (pin, format!("{pin}\nallow-tcb = 'OutOfDate'"), "--allow-tcb OutOfDate".into()),
        (pin, format!("{pin}\nallow-debug = true"), "--allow-simulated".into()),
        ("min-tcb-evaluation = 19", String::new(), "--min-tcb-evaluation 0".into()),
        ("format = 2", "format = 1".into(), "--trust-upgrade-key".into()),
    ] {
        let manifest = honest.replace(right, &wrong);
        register(&manifest, "").ended(1, &["refused", option.split(' ').next().unwrap()]);
        register(&manifest, &option).ended(1, &["cannot reach"]);
    }
    let switched = honest.replace("users = 20", "users = 20\nclose-at-uploads = 1");
    register(&switched, "--allow-simulated").ended(1, &["refused", "close-at-uploads"]);
}

#[test]
fn a_manifest_for_hardware_has_a_floor_and_stays_one_for_hardware() {
    let cluster = Cluster::new("sgx");
    cluster.init(&[&ports(), "--servers=1"]);
    let manifest = cluster.read("cluster.toml");
    assert!(manifest.contains("min-tcb-evaluation = 19") && !manifest.contains("simulated"));
    cluster.messaging(&["init", "--from=cluster.toml", "-o=new.toml"]).ran().succeeded();
    assert_eq!(cluster.read("new.toml"), manifest);
    if samovar_host::Backend::Sgx.check_available().is_err() {
        cluster.messaging(&["serve", "--server=0"]).ran().refused(&["SGX is not usable"]);
    }
}

#[test]
fn a_cluster_that_others_can_reach_wants_a_code() {
    let mut cluster = Cluster::new("sim");
    cluster.init(&["-o=local.toml"]);
    for command in ["serve --server=0 --bind=0.0.0.0", "kubernetes --image=samovar"] {
        let words: Vec<_> = command.split(' ').chain(["-m=local.toml"]).collect();
        cluster.messaging(&words).ran().refused(&["without a code", "open-to-all"]);
    }
    let address = ports().replace("--port=", "--server=0.0.0.0:");
    let full = File::options().write(true).open("/dev/full").unwrap();
    let lost = cluster.messaging(&["init", &address]).stdout(full).output().unwrap();
    assert!(lost.status.code() == Some(1) && !cluster.path().join("cluster.toml").exists());

    let printed = cluster.init(&[&address]);
    let code = printed.lines().find_map(|it| it.split_once("only now: ")).unwrap().1;
    cluster.serve_all(1);
    cluster.run("eve", &["register", "--allow-simulated"]).ended(1, &["registration code"]);
    let mut register =
        cluster.as_user("alice", &["register", "--allow-simulated", "--code-file=-"]);
    register.fed(format!("{code}\r\n").as_bytes()).succeeded();
}

#[test]
fn a_default_cluster_grows_by_the_documented_upgrade_and_loses_nothing() {
    let cluster = Cluster::new("sim");
    let up = |options: &[&str]| {
        let mut up = cluster.spawn("up", cluster.messaging(&["up", "."]).args(options));
        cluster.await_output("up.out", "to join it", &mut up);
        up
    };
    let mut running = up(&[&QUICK[..], &[&ports(), "--servers=2"]].concat());
    cluster.introduce();
    let bob = cluster.run("bob", &["address"]).succeeded().trim().to_owned();
    let carol = cluster.register("carol");
    cluster.run("carol", &["send", &bob, "from before"]).succeeded();
    super::operators::terminate(&mut running);

    let larger = cluster.read("cluster.toml").replace("users = 20", "users = 2000");
    fs::write(cluster.path().join("edited.toml"), larger).unwrap();
    cluster.upgrade("edited.toml", 2);
    let _running = up(&[]);
    cluster.run("bob", &["inbox"]).ended(1, &["samovar messaging trust"]);
    for user in ["alice", "bob"] {
        cluster.run(user, &["trust", "-m=new.toml", "--allow-simulated"]).succeeded();
    }
    cluster.run("alice", &["send", "bob", "from after"]).succeeded();
    let expected = format!("{carol}: from before\nalice: from after\n");
    assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), expected);
}
