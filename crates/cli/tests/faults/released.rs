//! What the first release stored under its default settings, together with the images that it ran.

use std::fs;
use std::path::Path;
use std::process::Command;

use samovar_host::Deployment;
use samovar_image::ImageFile;
use samovar_messaging_protocol::Manifest;

use crate::aggregate::server::Server;
use crate::messaging::cluster::{Cluster, ports};
use crate::support::{Run, in_repository};

/// Unpacks one service's folder, with the machine that it is sealed to.
fn unpack(service: &str, into: &Path) {
    let archive = in_repository("crates/cli/tests/faults/samples/release-0.1.0.tar.xz");
    for (part, depth) in [(service, 2), ("machine.json", 1)] {
        let mut tar = Command::new("tar");
        tar.arg("-xf").arg(&archive).arg(format!("--strip-components={depth}"));
        tar.arg(format!("release-f2a6de0/{part}")).current_dir(into).ran().succeeded();
    }
}

#[test]
fn an_aggregation_server_opens_whole_and_says_that_it_runs_the_older_image() {
    let mut server = Server::new();
    unpack("aggregate", &server.path(""));
    server.serve("");
    assert!(server.read("err").contains("runs the older image"), "{}", server.read("err"));
    let run = |words: &str| server.samovar(words).ran();
    let pins = run("aggregate serve --print-policy");
    assert_ne!(pins.succeeded(), run("aggregate serve --print-policy --data=new").succeeded());
    fs::write(server.path("pins.toml"), pins.succeeded()).unwrap();
    let expected = server.read("expected-read.csv");
    assert_eq!(server.ask("read steps --policy=pins.toml").succeeded(), expected);
    let count: u64 = expected.lines().nth(1).unwrap().split(',').next().unwrap().parse().unwrap();
    let added = server.ask("add steps 7 --policy=pins.toml");
    assert!(added.succeeded().contains(&format!("\n{},", count + 1)), "{added:?}");

    server.process = None;
    server.samovar("aggregate upgrade").ran().refused(&["without an upgrade key"]);
    server.samovar("aggregate serve --bind=0.0.0.0").ran().ended(2, &["knows no tokens", "--open"]);
}

#[test]
fn a_cluster_opens_whole_and_its_users_go_on() {
    let cluster = Cluster::new("sim");
    unpack("messaging", cluster.path());
    let port: u16 = ports().replace("--port=", "").parse().unwrap();
    for name in ["cluster.toml", "alice/manifest.toml", "bob/manifest.toml"] {
        let moved = cluster.read(name).replace(":26110", &format!(":{port}"));
        fs::write(cluster.path().join(name), moved.replace(":26113", &format!(":{}", port + 3)))
            .unwrap();
    }
    let mut up = cluster.spawn("up", &mut cluster.messaging(&["up", "."]));
    cluster.await_output("up.out", "to join it", &mut up);
    assert!(cluster.read("up.err").contains("runs the older image"));
    let history = cluster.run("bob", &["inbox", "--all"]).succeeded().to_owned();
    assert_eq!(history.matches("alice: ").count(), 2, "{history}");
    assert!(history.ends_with("alice: waiting at the upgrade 20\n"), "{history}");
    assert!(cluster.run("alice", &["inbox", "--all"]).succeeded().contains("#2 was delivered"));
    cluster.register("carol");
}

#[test]
fn the_first_releases_image_hands_its_accounts_and_mail_to_this_one() {
    let (released, mut cluster) = (Cluster::new("sim"), Cluster::new("sim"));
    unpack("messaging", released.path());
    let kept = Deployment::peek(&released.path().join("server-0")).unwrap().unwrap();
    let Ok(ImageFile::Sgxs { image, .. }) = ImageFile::open(&kept.image()) else { panic!() };
    // A new cluster on that image, as its operator would have made it with an upgrade key.
    cluster.init(&[&ports(), "--servers=2", "--keep=86400", "--id-limits=1,2"]);
    let mut manifest = Manifest::from_toml(&cluster.read("cluster.toml")).unwrap();
    (manifest.format, manifest.policy.mrenclave) =
        (1, [samovar_attest::Digest(image.mrenclave())].into());
    fs::write(cluster.path().join("cluster.toml"), manifest.to_toml()).unwrap();
    for server in ["server-0", "server-1"] {
        let deployment = Deployment::open(&cluster.path().join(server)).unwrap();
        let kept = deployment.keep(&image, &manifest.policy_toml(), &manifest.bound()).unwrap();
        fs::remove_file(kept.folder().join("batch-version")).unwrap();
        deployment.activate(&kept, b"").unwrap();
    }
    cluster.serve_all(2);
    cluster.introduce();
    let bob = cluster.run("bob", &["address"]).succeeded().trim().to_owned();
    let waiting = super::setups::write_as_stranger(&cluster, "carol", &bob);
    cluster.servers.clear();

    cluster.upgrade("cluster.toml", 2);
    cluster.serve_all(2);
    assert!(!cluster.read("server-0.err").contains("older image"));
    for user in ["alice", "bob"] {
        cluster.run(user, &["trust", "--allow-simulated"]).succeeded();
    }
    cluster.run("alice", &["send", "bob", "after"]).succeeded();
    assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), waiting + "alice: after\n");
    cluster.register("dave");
}
