use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use samovar_aggregate_client::{Answer, Budget, Error, Fate, Mechanism, Parameters, Stream};

use super::rows;
use super::server::Server;
use crate::support::Run;

const RECORDS: &str = "aggregate-data/records/streams";

#[test]
fn kill_9_loses_no_answer_that_was_given_and_the_rest_are_called_unknown() {
    let mut server = Server::start("");
    let stream = server.create("a", 1 << 30);
    let mut kept = Answer::default();
    for kill_after in [1, 5000, 30_000] {
        let (mut client, mut given, mut unknown) = (server.client(), Vec::new(), 0);
        let ended = client.add_all(&stream, std::iter::repeat(3.0), |fate| {
            match fate {
                Fate::Added(answer) => given.push(answer),
                other => unknown += u64::from(other == Fate::Unknown),
            }
            if given.len() == kill_after {
                server.process = None;
            }
        });
        assert!(matches!(ended, Err(Error::OutcomeUnknown(_))) && unknown > 0, "{ended:?}");
        // Nothing is sent any more, so nothing more is in doubt.
        assert!(matches!(client.add(&stream, 3.0), Err(Error::Unreachable(_))));
        let fresh = stream.parameters.errors().next().unwrap();
        assert_eq!(given[0].count, kept.count + 1);
        assert!((given[0].std_error / kept.std_error.hypot(fresh) - 1.0).abs() < 1e-9);

        server.serve("");
        let last = *given.last().unwrap();
        kept = server.client().read(&stream.name).unwrap().last;
        assert!(kept == last || (last.count + 1..=last.count + unknown).contains(&kept.count));
        assert!((kept.sum - 3.0 * kept.count as f64).abs() < 8.0 * kept.std_error);
    }
}

#[test]
fn the_command_says_which_values_are_in_doubt() {
    let mut server = Server::start("");
    server.create("a", 1 << 30);
    fs::write(server.path("many.csv"), format!("v\n{}", "1\n".repeat(100_000))).unwrap();
    // With nobody reading its answers, it cannot get far.
    let mut add = server.command("add a --column=v --file=many.csv");
    let piped = std::process::Stdio::piped;
    let mut add = add.stdout(piped()).stderr(piped()).spawn().unwrap();
    std::io::Read::read_exact(add.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    server.process = None;
    let output = add.wait_with_output().unwrap();
    let (given, said) = (
        output.stdout.split(|it| *it == b'\n').count() - 2,
        String::from_utf8(output.stderr).unwrap(),
    );
    assert_eq!(output.status.code(), Some(1));
    for part in [
        "outcome unknown",
        &format!("in order: {given} values added; "),
        "count twice",
        "not added",
    ] {
        assert!(said.contains(part), "no {part:?} in {said}");
    }
}

#[test]
fn a_restored_file_drops_values_and_repeats_no_noise() {
    let mut server = Server::start("");
    let stream = server.create("a", 100);
    let parameters = Parameters::new(Mechanism::Blt, 9, [0.0, 1.0], Budget::Rho(1e-6)).unwrap();
    let believed = Stream { parameters, ..stream.clone() };
    assert!(matches!(server.client().add(&believed, 1.0), Err(Error::Rejected(_))));
    let early = server.client().add(&stream, 1.0).unwrap();
    assert_eq!(early.count, 1);
    let old = fs::read(server.path(RECORDS)).unwrap();
    assert!(!old.windows(8).any(|it| it == early.sum.to_le_bytes()));
    let mut sums = vec![server.client().add(&stream, 5.0).unwrap().sum];
    for _ in 0..2 {
        server.process = None;
        fs::write(server.path(RECORDS), &old).unwrap();
        server.serve("");
        let mut client = server.client();
        assert_eq!(client.read(&stream.name).unwrap().last, early);
        let again = client.add(&stream, 5.0).unwrap();
        assert!(again.count == 2 && !sums.contains(&again.sum), "{again:?} {sums:?}");
        sums.push(again.sum);
    }

    server.process = None;
    let mut altered = old;
    altered[60] ^= 1;
    fs::write(server.path(RECORDS), altered).unwrap();
    server.samovar("aggregate serve --port=0").ran().ended(1, &["streams", "backup"]);
}

#[test]
fn only_an_approved_upgrade_changes_the_owner_and_it_keeps_the_totals() {
    let mut server = Server::new();
    let run = |server: &Server, words: &str| server.samovar(words).ran();
    let key = run(&server, "key new upgrade -o KEY");
    fs::write(server.path("own.toml"), format!("allow-simulated = true\n{}", key.succeeded()))
        .unwrap();
    server.serve("--policy=own.toml");
    server.create("a", 9);
    let before = rows(server.ask("add a 4").succeeded());
    let process = server.process.as_mut().unwrap();
    kill_process(Pid::from_child(&process.0), Signal::TERM).unwrap();
    assert_eq!(process.status(), 0);

    let heir = run(&server, "aggregate owner heir.key");
    let settings = format!("--policy=own.toml --owner={}", heir.succeeded());
    run(&server, &format!("aggregate serve --port=0 {settings}"))
        .ended(2, &["sealed to other settings"]);
    let approve = run(&server, &format!("aggregate upgrade {settings}"));
    run(&server, &format!("{} -o approval.json", approve.succeeded().replacen("samovar", "", 1)))
        .succeeded();
    run(&server, &format!("aggregate upgrade {settings} --approval=approval.json")).succeeded();

    server.serve(&settings);
    server.ask("close a").ended(1, &["not the owner's"]);
    assert_eq!(rows(server.ask("close a --owner=heir.key").succeeded()), before);
}
