//! `samovar messaging project`, on the results of a real run.

use super::cluster::Cluster;
use crate::support::{Run, results_in};

#[test]
fn a_projection_follows_its_measurements_and_says_what_it_is() {
    let cluster = Cluster::new("sim");
    let bench =
        "bench messaging --clients 128,256 --servers 2 --channel id --on sim --runs 1 --out run";
    cluster.samovar(&Vec::from_iter(bench.split(' '))).ran().succeeded();
    let project = |args: &[&str]| cluster.messaging(&["project"]).args(args).ran();
    let line = |output: &str, start: &str| {
        Vec::from_iter(
            output
                .lines()
                .find(|it| it.starts_with(start))
                .unwrap()
                .split_whitespace()
                .map(String::from),
        )
    };

    let large = project(&["run"]);
    for part in [
        "Projected: 100000000 users on 72 servers",
        "simulated, not hardware",
        "From 256 users",
        "Check: from 128 users",
    ] {
        assert!(large.succeeded().contains(part), "{}", large.stdout);
    }
    for (phase, growth) in [("id deal", "sort"), ("id forward", "merges"), ("links", "sent")] {
        assert_eq!(line(&large.stdout, phase).last().unwrap(), growth);
    }
    let same = line(project(&["run", "--users=256", "--servers=2"]).succeeded(), "processor time");
    assert_eq!(same[2..4], same[4..6]);

    // Two servers that spend 2 ms on the uploads of 256 users spend 4 ms each on those of 1,024.
    let mut results = results_in(&cluster.path().join("run"));
    for figure in results["measurements"].as_array_mut().unwrap() {
        if figure["metric"] == "phase_uploads_seconds" {
            (figure["median"], figure["samples"]) = (0.002.into(), [0.002].into());
        }
    }
    std::fs::write(cluster.path().join("edited.json"), results.to_string()).unwrap();
    let edited = project(&["edited.json", "--users=1024", "--servers=2"]);
    assert_eq!(line(edited.succeeded(), "uploads").join(" "), "uploads 1.00 ms 4.00 ms users");

    project(&["run", "--users=0"]).refused(&["above 0"]);
    project(&["run", "--users=2^30"]).refused(&["users"]);
    project(&["run/id-channel.csv"]).refused(&["has no phases", "bench messaging"]);
}
