//! What the server and its clients do when nobody has asked for anything else.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use samovar_aggregate_client::{Budget, Error};
use samovar_host::Deployment;
use samovar_trust::DataKey;

use super::rows;
use super::server::Server;
use crate::support::Run;

const RECORDS: &str = "aggregate-data/records/streams";

fn generation(server: &Server) -> u32 {
    let kept = Deployment::peek(&server.path("aggregate-data")).unwrap().unwrap();
    DataKey::generation_of(&kept.sealed_key().unwrap())
}

#[test]
fn no_client_sends_to_a_stream_above_the_ceiling_unless_it_is_told_to() {
    let server = Server::start("");
    server.ask("create pay --capacity=9 --bounds=0,200000 --rho=1e12").succeeded();
    server.ask("add pay 83217").ended(1, &["above your limit", "--max-rho"]);
    let (mut client, name) = (server.client(), "pay".parse().unwrap());
    let stream = client.read(&name).unwrap();
    assert!(matches!(client.add(&stream, 1.0), Err(Error::OverLimit(_))));
    assert!(matches!(client.add_all(&stream, [1.0], drop), Err(Error::OverLimit(_))));
    assert_eq!(client.open(&name, Budget::Rho(1e12)).unwrap().last.count, 0);
    client.add(&stream, 1.0).unwrap();
    server.ask("add pay 83217 --max-rho=1e12").succeeded();
}

#[test]
fn a_server_that_others_can_reach_takes_values_only_with_its_token() {
    let mut server = Server::start("--bind=0.0.0.0");
    server.create("a", 9);
    fs::write(server.path("wrong"), format!("samovar-contributor-1:{}", "5".repeat(64))).unwrap();
    server.ask("add a 1").ended(1, &["--token", "1 value not added"]);
    server.ask("add a 1 --token=wrong").ended(1, &["token"]);
    server.ask("add a 1 --token=owner.key").refused(&["no contributor's token"]);
    assert!(server.ask("add a 1 --token=contributor.key").succeeded().contains("\n1,"));
    server.serve("--bind=0.0.0.0 --open");
    assert!(server.ask("add a 1").succeeded().contains("\n2,"));
}

#[test]
fn a_default_deployment_can_be_upgraded_again_and_again_under_new_keys() {
    let mut server = Server::new();
    let pins = server.samovar("aggregate serve --print-policy").ran();
    fs::write(server.path("pins.toml"), pins.succeeded()).unwrap();
    server.serve("");
    server.create("a", 9);
    let before = rows(server.ask("add a 4 --policy=pins.toml").succeeded());
    for (heir, expected) in [("first", 2), ("second", 3)] {
        server.process = None;
        let run = |words: &str| server.samovar(words).ran().succeeded().to_owned();
        run(&format!("aggregate owner {heir}"));
        let approve = run(&format!("aggregate upgrade --owner={heir}"));
        run(&format!(
            "{} -o {heir}.json",
            approve.replace("samovar", "").replace("KEY", "upgrade.pem")
        ));
        assert!(server.read(&format!("{heir}.json")).contains("\"min_tcb_evaluation\": 19"));
        let forgetful = server.samovar(&format!("aggregate upgrade --approval={heir}.json")).ran();
        forgetful.refused(&["the same options"]);
        run(&format!("aggregate upgrade --owner={heir} --approval={heir}.json"));
        server.serve("");
        server.samovar("aggregate upgrade").ran().ended(1, &["stop the server"]);
        assert_eq!(rows(server.ask("read a").succeeded()), before);
        assert_eq!(generation(&server), expected);
    }
}

#[test]
fn new_microcode_brings_a_new_data_key_and_loses_nothing() {
    let mut server = Server::start("");
    server.create("a", 9);
    let before = rows(server.ask("add a 4").succeeded());
    let updated = server.read("machine.json").replace("\"cpu_svn\": 2", "\"cpu_svn\": 3");
    fs::write(server.path("machine.json"), updated).unwrap();
    for _ in 0..2 {
        server.serve("");
        assert_eq!(
            (rows(server.ask("read a").succeeded()), generation(&server)),
            (before.clone(), 2)
        );
    }
}

#[test]
fn a_server_that_has_lost_its_records_does_not_start() {
    for on in ["--on=sim", "--on=native"] {
        let mut server = Server::start(on);
        server.create("a", 9);
        server.process = None;
        let start = || server.samovar(&format!("aggregate serve --port=0 {on}")).ran();
        fs::remove_file(server.path(RECORDS)).unwrap();
        start().ended(1, &["records is missing or empty", "backup"]);
        // As 0.1.0 leaves it.
        fs::remove_file(server.path("aggregate-data/has-records")).unwrap();
        fs::remove_dir(server.path("aggregate-data/records")).unwrap();
        start().ended(1, &["records is missing or empty"]);
    }
}

#[test]
fn clients_refuse_a_stream_that_has_gone_back() {
    let mut server = Server::start("");
    let name = server.create("a", 9).name;
    let old = fs::read(server.path(RECORDS)).unwrap();
    server.ask("add a 1 2").succeeded();
    let seen = server.client().read(&name).unwrap();
    server.process = None;
    fs::write(server.path(RECORDS), old).unwrap();
    server.serve("");
    for command in ["read a", "list", "add a 3", "close a"] {
        server.ask(command).ended(1, &["has 0 values, and had 2", "--accept-rollback"]);
    }
    assert!(matches!(server.client().add(&seen, 3.0), Err(Error::WentBack { before: 2, .. })));
    server.ask("read a --accept-rollback").succeeded();
    assert!(server.ask("add a 3").succeeded().contains("\n1,"));
}

#[test]
fn ctrl_c_accounts_for_every_value() {
    let server = Server::start("");
    let name = server.create("a", 1 << 30).name;
    fs::write(server.path("many.csv"), format!("v\n{}", "1\n".repeat(100_000))).unwrap();
    // With nobody reading its answers, it cannot get far.
    let mut add = server.command("add a --column=v --file=many.csv");
    let mut add = add.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    add.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    kill_process(Pid::from_child(&add), Signal::INT).unwrap();
    let output = add.wait_with_output().unwrap();
    let (said, taken) = (String::from_utf8(output.stderr).unwrap(), server.client().read(&name));
    let taken = taken.unwrap().last.count;
    assert_eq!(output.stdout.split(|it| *it == b'\n').count() as u64 - 2, taken);
    let account = format!("in order: {taken} values added; {} values not added", 100_000 - taken);
    assert!(said.contains(&account) && output.status.code() == Some(130), "{said}");
}
