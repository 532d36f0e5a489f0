use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::cluster::Cluster;
use crate::support::{Run, backends};

#[test]
fn two_people_become_contacts_and_write_to_each_other_on_every_back_end() {
    for on in ["native"].into_iter().chain(backends().into_iter().map(|it| it.name())) {
        let cluster = Cluster::start(on, 3, &[]);
        cluster.introduce();
        let text = "Příliš žluťoučký kůň 🐎, ".repeat(12) + "\u{9b}\u{202e}\nin two lines";
        let sent = cluster
            .as_user("alice", &["send", "bob"])
            .fed(format!("\u{feff}{text}\r\n").as_bytes());
        assert!(
            sent.ended(0, &["only 1 user shared epoch"])
                .stdout
                .starts_with("* #1 to bob has no receipt yet")
        );
        let shown = cluster.run("bob", &["inbox", "--json"]);
        assert!(shown.stdout.contains(r"\u009b\u202e"));
        let notice = shown.json();
        let written = std::time::UNIX_EPOCH
            + std::time::Duration::from_secs(notice["written"].as_u64().unwrap());
        assert!(written.elapsed().unwrap().as_secs() < 3600);
        assert_eq!(
            (notice["what"].as_str(), notice["text"].as_str()),
            (Some("received"), Some(&*text))
        );
        assert!(
            cluster
                .run("alice", &["inbox"])
                .succeeded()
                .starts_with("* #1 was delivered to bob: Příliš")
        );
        assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), "");
        assert!(
            cluster
                .run("bob", &["inbox", "--all", "--epochs=0"])
                .succeeded()
                .ends_with("\n  | in two lines\n")
        );
        assert!(cluster.run("bob", &["contacts"]).succeeded().contains("alice  contact"));
        let mode =
            fs::metadata(cluster.path().join("bob/account.json")).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0);
    }
}

#[test]
fn chat_shows_messages_as_they_come() {
    let cluster = Cluster::start("sim", 2, &[]);
    cluster.introduce();
    let mut bob = cluster.spawn("bob", cluster.as_user("bob", &["chat"]).stdin(Stdio::piped()));
    cluster.await_output("bob.err", "shared epoch", &mut bob);
    assert!(cluster.run("bob", &["contacts"]).succeeded().contains("alice"));
    let mut alice =
        cluster.spawn("alice", cluster.as_user("alice", &["chat", "bob"]).stdin(Stdio::piped()));
    alice
        .0
        .stdin
        .as_ref()
        .unwrap()
        .write_all(b"tea?\x1b[2J\r\n//slash\n/etc/hosts is it\n/to nobody\nsecret\n")
        .unwrap();
    cluster.await_output("alice.out", "* #3 was delivered to bob: /etc/hosts is it\n", &mut alice);
    bob.0.stdin.as_ref().unwrap().write_all(b"/to alice\nyes\n/quit\n").unwrap();
    cluster.await_output("alice.out", "bob: yes\n", &mut alice);
    drop(alice.0.stdin.take());
    assert_eq!((alice.status(), bob.status()), (0, 0));
    assert!(cluster.read("bob.out").starts_with("alice: tea?\\u{1b}[2J\nalice: /slash\n"));
    assert!(
        !cluster.read("bob.out").contains("secret")
            && cluster.read("alice.err").contains("went to nobody")
    );
}

#[test]
fn mistakes_are_named_and_a_simulated_or_other_cluster_is_refused() {
    let mut cluster = Cluster::new("sim");
    let printed = cluster.init(&[&super::cluster::ports(), "--servers=1", "--code=7", "--closed"]);
    let code = printed.split_whitespace().last().unwrap();
    cluster.serve_all(1);
    cluster.run("alice", &["inbox"]).refused(&["has no account", "register"]);
    cluster.run("alice", &["register"]).ended(1, &["refused", "--allow-simulated"]);
    cluster.run("alice", &["register", "--allow-simulated"]).ended(1, &["registration code"]);
    let other = cluster.read("cluster.toml").replace("priority = 7", "priority = 8");
    fs::write(cluster.path().join("other.toml"), other).unwrap();
    let register = |manifest| {
        cluster.run("alice", &["register", "--allow-simulated", "--code", code, "-m", manifest])
    };
    register("other.toml").ended(1, &["is not the manifest's", "settings"]);
    let address = register("cluster.toml").succeeded().trim().to_owned();
    register("cluster.toml").refused(&["has an account"]);
    assert_eq!(cluster.run("alice", &["address"]).succeeded().trim(), address);
    cluster.run("alice", &["send", "bob", "hi"]).refused(&["nobody is named"]);
    cluster.run("alice", &["send", &address[..40], "hi"]).refused(&["copy it again"]);
    cluster.as_user("alice", &["send", &address]).fed(b"\xff").refused(&["UTF-8"]);
    cluster.as_user("alice", &["send", &address]).fed(&[b'x'; 70_000]).refused(&["at most 65536"]);
    for words in [["cho", "two words"], [&address, "text"]] {
        cluster
            .run("alice", &[&["send", &address], &words[..]].concat())
            .refused(&["nothing was sent"]);
    }
    cluster.run("alice", &["accept", &address]).ended(2, &["no invitation"]);

    cluster.servers.clear();
    cluster
        .run("alice", &["send", &address, "a", "note", "--timeout=1s"])
        .ended(1, &["cannot reach", "#1 is queued"]);
    cluster.serve_all(1);
    assert!(cluster.run("alice", &["inbox"]).succeeded().contains(&format!("{address}: a note\n")));
    assert!(cluster.run("alice", &["send", &address, "once"]).succeeded().contains("#2 has left"));
    assert_eq!(cluster.run("alice", &["inbox"]).succeeded(), format!("{address}: once\n"));
}
