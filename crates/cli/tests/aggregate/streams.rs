use std::fs;
use std::os::unix::fs::PermissionsExt;

use samovar_aggregate_client::{Error, Fate, Refusal};

use super::rows;
use super::server::Server;
use crate::support::Run;

#[test]
fn a_stream_from_its_creation_to_its_removal() {
    for on in ["native", "sim"] {
        let server = Server::start(&format!("--on={on}"));
        assert!(server.read("err").contains("protects nothing"));
        assert_eq!(fs::metadata(server.path("owner.key")).unwrap().permissions().mode() & 0o77, 0);
        let create = "create steps --capacity=6 --bounds=-5,10 --rho=1e9";
        assert!(server.ask(create).succeeded().starts_with("steps: blt, capacity 6"));
        server.ask(create).ended(2, &["that name already"]);

        let added = server.ask("add steps 1.5 -100 100 --max-rho=1e9");
        added.ended(0, &["clipped to [-5, 10]", "rho 1000000000 and delta"]);
        let sums = |csv| {
            rows(csv).iter().map(|it| (it[0], (it[1] * 2.0).round() / 2.0)).collect::<Vec<_>>()
        };
        assert_eq!(sums(&added.stdout), [(1.0, 1.5), (2.0, -3.5), (3.0, 6.5)]);
        assert_eq!(rows(server.ask("read steps").succeeded()), rows(&added.stdout)[2..]);

        let from_file =
            |text: &str| server.command("add steps --column=n --max-rho=1e9").fed(text.as_bytes());
        from_file("id;N\n1;2,5\n2;many\n").refused(&["line 3"]);
        server.ask("add steps 1 NaN").refused(&["finite"]);
        let overfull = from_file("id;N\n1;2,5\n2;1\n3;1\n4;1\n5;1\n");
        overfull.ended(1, &["full", "3 values added; 2 values not added"]);
        assert_eq!(sums(&overfull.stdout), [(4.0, 9.0), (5.0, 10.0), (6.0, 11.0)]);

        server.samovar("aggregate owner other.key").ran().succeeded();
        server.ask("close steps --owner=other.key").ended(1, &["not the owner's"]);
        assert_eq!(rows(server.ask("close steps").succeeded()), rows(&overfull.stdout)[2..]);
        server.ask("add steps 1 --max-rho=1e9").ended(1, &["closed", "1 value not added"]);
        assert!(server.ask("list").succeeded().contains("steps  closed"));
        server.ask("close steps --remove").succeeded();
        server.ask("read steps").ended(2, &["no such stream"]);
    }
}

#[test]
fn a_contributor_sends_nothing_to_a_budget_above_its_limit() {
    let server = Server::start("");
    server.ask("create a --capacity=9 --bounds=0,1 --epsilon=1 --delta=1e-9").succeeded();
    for limit in [
        "--max-epsilon=0.9 --max-delta=1e-9",
        "--max-epsilon=1 --max-delta=1e-10",
        "--max-rho=0.01",
    ] {
        server
            .ask(&format!("add a 1 {limit}"))
            .ended(1, &["epsilon 1 and delta 1e-9", "above your limit"]);
    }
    server.ask("add a 1 --max-rho=0").refused(&["rho"]);
    assert_eq!(rows(server.ask("add a 1 --max-epsilon=1 --max-delta=1e-9").succeeded())[0][0], 1.0);
}

#[test]
fn batches_of_several_contributors_each_get_their_own_answers() {
    const EACH: usize = 20_000;
    let server = Server::start("");
    let stream = server.create("a", 3 * EACH as u64);
    let contribute = || {
        let (mut client, mut fates) = (server.client(), Vec::new());
        assert!(matches!(client.add(&stream, f64::NAN), Err(Error::Refused(Refusal::NotFinite))));
        let values = [f64::INFINITY].into_iter().chain([2.0; EACH]);
        client.add_all(&stream, values, |fate| fates.push(fate)).unwrap();
        assert_eq!(fates.remove(0), Fate::Refused(Refusal::NotFinite));
        fates
            .into_iter()
            .map(|fate| if let Fate::Added(it) = fate { it } else { panic!("{fate:?}") })
    };
    let mut answers: Vec<_> = std::thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(contribute))
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .collect()
    });
    answers.sort_by_key(|answer| answer.count);
    assert_eq!(answers.len(), 3 * EACH);
    for ((count, answer), error) in (1..).zip(answers).zip(stream.parameters.errors()) {
        assert!(answer.count == count && (answer.std_error / error - 1.0).abs() < 1e-9);
        assert!((answer.sum - 2.0 * count as f64).abs() < 8.0 * error, "{answer:?}");
    }
}

#[test]
fn bad_usage_starts_nothing() {
    let server = Server::new();
    let refused =
        |words: &str, part| server.samovar(&format!("aggregate {words}")).ran().refused(&[part]);
    refused("create a/b --capacity=1 --bounds=0,1 --rho=1", "ASCII letters");
    refused("create a --capacity=0 --bounds=0,1 --rho=1", "capacity");
    refused("create a --capacity=1 --bounds=0,1 --rho=1", "owner.key");
    refused("read a --connect=localhost", "HOST:PORT");
    refused("serve --legacy --data=x", "--legacy");
    refused(&format!("serve --owner={}", "a".repeat(63)), "64 hexadecimal digits");
    refused("upgrade", "no such folder");
    assert_eq!(fs::read_dir(server.path("")).unwrap().count(), 0);
}
