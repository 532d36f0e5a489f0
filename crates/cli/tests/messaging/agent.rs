//! Commands beside a running agent.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::cluster::Cluster;
use crate::support::{Run, eventually};

#[test]
fn three_people_with_names_make_a_group_and_pass_a_file_through_a_kill() {
    let cluster = Cluster::start("sim", 1, &[]);
    let [ana, cho, ben] =
        [("ana", "Ana Lúcia"), ("cho", "조 Cho"), ("ben", "Ana Lúcia Cho")].map(|(user, name)| {
            cluster
                .run(user, &["register", "--allow-simulated", "--name", name])
                .succeeded()
                .trim()
                .to_owned()
        });
    let mut agents = ["ana", "cho", "ben"].map(|it| Some(cluster.agent(it)));
    cluster.run("ana", &["agent"]).refused(&["already runs"]);
    assert_eq!(
        fs::metadata(cluster.path().join("ana/agent")).unwrap().permissions().mode() & 0o077,
        0
    );
    cluster.run("ana", &["invite", &cho, "--name=Cho"]).succeeded();
    cluster.await_inbox("cho", &format!("{ana}, who goes by \"Ana Lúcia\", invites you"));
    assert_eq!(cluster.run("cho", &["accept", &ana]).succeeded(), "Ana Lúcia is now a contact\n");

    let group =
        cluster.run("ana", &["group", "The desk", "Cho", &ben]).succeeded().trim().to_owned();
    for user in ["cho", "ben"] {
        cluster.await_inbox(user, &format!("`accept {group}`"));
        assert_eq!(cluster.run(user, &["accept", &group]).succeeded(), "joined The desk\n");
    }
    let mut following =
        cluster.spawn("follow", &mut cluster.as_user("ben", &["inbox", "--follow", "--json"]));
    cluster.run("cho", &["send", "The desk", "for all"]).succeeded();
    eventually("the text", || {
        cluster
            .as_user("ana", &["inbox"])
            .ran()
            .stdout
            .contains(", The desk] Cho: for all\n")
            .then_some(())
    });
    cluster.await_output(
        "follow.out",
        &format!(r#""group":"{group}","text":"for all""#),
        &mut following,
    );
    cluster.run("cho", &["invite", &ben, "--name=Ana Lúcia Cho"]).succeeded();
    cluster.run("cho", &["send", "Ana Lúcia", "Cho", "text"]).refused(&["nothing was sent"]);

    let content: Vec<u8> =
        (0..7000u32).map(|it| it.wrapping_mul(2_654_435_761).to_be_bytes()[0]).collect();
    fs::write(cluster.path().join(".leak.pdf"), &content).unwrap();
    assert!(
        cluster
            .run("ana", &["send", "Cho", "--file=.leak.pdf"])
            .succeeded()
            .contains("0% of 7000 bytes, and about")
    );
    eventually("a part", || cluster.run("cho", &["files"]).succeeded().contains('%').then_some(()));
    for (place, user) in ["ana", "cho"].into_iter().enumerate() {
        agents[place] = None;
        agents[place] = Some(cluster.agent(user));
    }
    cluster.await_inbox("ana", "was delivered to Cho: the file .leak.pdf");
    let listed = cluster.run("cho", &["files"]).succeeded().to_owned();
    let number = listed.split_once("`save ").unwrap().1.split('`').next().unwrap();
    for name in ["./leak.pdf", "./2-leak.pdf"] {
        assert_eq!(cluster.run("cho", &["save", number]).succeeded().trim(), name);
        assert!(fs::read(cluster.path().join(name)).unwrap() == content);
    }
}

#[test]
fn kills_at_any_time_lose_no_text_and_double_none() {
    let cluster = Cluster::start("sim", 1, &[]);
    cluster.introduce();
    let (_alice, mut random, mut expected) =
        (cluster.agent("alice"), fastrand::Rng::with_seed(1), String::new());
    for round in 0..8 {
        let _following = cluster.spawn("bob", &mut cluster.as_user("bob", &["inbox", "--follow"]));
        cluster.run("alice", &["send", "bob", &round.to_string()]).succeeded();
        expected += &format!("alice: {round}\n");
        std::thread::sleep(std::time::Duration::from_millis(random.u64(200..1200)));
    }
    let _bob = cluster.agent("bob");
    cluster.await_inbox("alice", "#8 was delivered");
    assert_eq!(
        cluster.run("bob", &["inbox", "--all"]).succeeded().split_once('\n').unwrap().1,
        expected
    );
}

#[test]
fn a_command_may_start_together_with_the_agent() {
    let cluster = Cluster::start("sim", 1, &[]);
    let own = cluster.register("alice");
    let mut agent = cluster.spawn("agent", &mut cluster.as_user("alice", &["agent"]));
    cluster.run("alice", &["send", &own, "at once"]).succeeded();
    cluster.await_output("agent.err", "is online", &mut agent);
    cluster.await_inbox("alice", ": at once\n");
}

#[test]
fn the_unit_quotes_its_paths() {
    let cluster = Cluster::new("sim");
    let unit = cluster.run("/a \"b\" 5%", &["agent", "--systemd", "--passphrase-file=/$secret"]);
    assert!(
        unit.succeeded()
            .contains(r#" messaging agent --profile "/a \"b\" 5%%" --passphrase-file "/$$secret""#)
    );
    cluster.as_user("a", &["agent", "--systemd"]).ran().refused(&["--passphrase-file"]);
}
