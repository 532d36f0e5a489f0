//! Users who reach the servers only through relays.

use super::cluster::{Cluster, ports};
use crate::support::{Run, results_in};

#[test]
fn users_behind_a_relay_that_is_killed_lose_nothing() {
    let mut cluster = Cluster::new("sim");
    let [own, front]: [u16; 2] = [(); 2].map(|()| ports()["--port=".len()..].parse().unwrap());
    cluster.init(&[&format!("--port={own}"), "--servers=1", "--open"]);
    let [own, trunks, front] = [own, own + 3, front].map(|port| format!("127.0.0.1:{port}"));
    let relays_at = format!("--relays-at={trunks}");
    cluster.place = Box::new(move |server, mut command| {
        command.args(server.map(|_| &relays_at));
        command
    });
    cluster.serve_all(1);
    std::fs::write(
        cluster.path().join("cluster.toml"),
        cluster.read("cluster.toml").replace(&own, &front),
    )
    .unwrap();
    let start = || {
        let mut relay = cluster.spawn(
            "relay",
            &mut cluster.messaging(&["relay", "--listen", &front, "--server", &trunks]),
        );
        cluster.await_output("relay.out", "relaying to", &mut relay);
        relay
    };
    let mut relay = start();
    cluster.introduce();
    let _agents = ["alice", "bob"].map(|user| cluster.agent(user));
    let mut inbox = String::new();
    for text in ["first", "second", "third"] {
        cluster.run("alice", &["send", "bob", text]).succeeded();
        drop(relay);
        relay = start();
        inbox += &cluster.await_inbox("bob", text);
    }
    assert_eq!(inbox.matches("alice: ").count(), 3, "{inbox}");
}

#[test]
fn the_benchmark_gives_each_client_its_own_sockets_and_the_projection_counts_relays() {
    let cluster = Cluster::new("sim");
    let bench = "bench messaging --clients 60 --servers 2 --relays --default-limits --on sim --runs 1 --out run";
    cluster.samovar(&Vec::from_iter(bench.split(' '))).ran().succeeded();
    let results = results_in(&cluster.path().join("run"));
    let figures = results["measurements"].as_array().unwrap().iter();
    assert_eq!(
        figures
            .filter(|it| it["metric"] == "relay_cpu_seconds" && it["median"].as_f64() > Some(0.0))
            .count(),
        3
    );
    let projected = cluster.messaging(&["project", "run", "--users=1000000"]).ran();
    for part in ["the default limits", "each of 123 relays", "transfer with users"] {
        assert!(projected.succeeded().contains(part), "{}", projected.stdout);
    }
}
