//! Passphrases, backups and retiring.

use std::fs;
use std::process::Command;

use super::cluster::Cluster;
use crate::support::{PASSPHRASE, Run};

#[test]
fn a_profile_and_its_backup_open_only_with_the_passphrase() {
    let cluster = Cluster::start("sim", 1, &[]);
    cluster.introduce();
    cluster.run("alice", &["send", "bob", "the minister"]).succeeded();
    cluster.run("bob", &["inbox"]).succeeded();
    cluster.run("bob", &["backup", "bob/copy"]).succeeded();
    cluster.run("bob", &["backup", "bob/copy"]).refused(&["name a new file"]);
    for file in fs::read_dir(cluster.path().join("bob")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        assert!(
            ["minister", "alice"]
                .iter()
                .all(|it| !text.contains(it) && !text.contains(&hex::encode(it)))
        );
    }
    for (user, command) in [("bob", &["address"][..]), ("new", &["restore", "bob/copy"])] {
        cluster
            .as_user(user, command)
            .env("SAMOVAR_PASSPHRASE", "guess")
            .ran()
            .refused(&["not the passphrase"]);
    }
    cluster.run("new", &["restore", "bob/account.json"]).refused(&["is no backup"]);
    fs::write(cluster.path().join("secret"), format!("\u{feff}{PASSPHRASE}\r\n")).unwrap();
    let from_file = ["address", "--passphrase-file=secret"];
    cluster.as_user("bob", &from_file).env_remove("SAMOVAR_PASSPHRASE").ran().succeeded();
}

#[test]
fn a_profile_that_was_copied_back_or_restored_heals_and_can_retire() {
    let cluster = Cluster::start("sim", 1, &[]);
    cluster.introduce();
    let _bob = cluster.agent("bob");
    cluster.run("alice", &["send", "bob", "first"]).succeeded();
    cluster.run("alice", &["backup", "alice.backup"]).succeeded();
    Command::new("cp")
        .args(["-a", "alice", "copied"])
        .current_dir(cluster.path())
        .ran()
        .succeeded();
    cluster.run("alice", &["send", "bob", "second"]).succeeded();
    cluster.await_inbox("bob", "alice: second\n");
    cluster.run("restored", &["restore", "alice.backup"]).succeeded();
    assert!(
        cluster
            .run("restored", &["inbox", "--all", "--epochs=0"])
            .succeeded()
            .contains("#1 to bob: first")
    );
    for user in ["copied", "restored"] {
        let _agent = cluster.agent(user);
        cluster.run(user, &["send", "bob", &format!("from the {user} one")]).succeeded();
        let shown = cluster.await_inbox("bob", &format!("alice: from the {user} one\n"));
        assert!(shown.contains("alice has begun a new session"), "{shown}");
        cluster.await_inbox(user, "#2 was delivered to bob: from the");
    }
    cluster.run("restored", &["retire"]).refused(&["--yes"]);
    assert!(
        cluster
            .run("restored", &["retire", "--yes", "--epochs=8"])
            .succeeded()
            .contains("word has left")
    );
    cluster.await_inbox("bob", "alice has retired");
    cluster.run("bob", &["send", "alice", "secret"]).refused(&["retired"]);
}
