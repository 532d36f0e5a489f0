//! `samovar profile`, on a program with planted faults.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{fs, io};

use crate::support::{Background, Run, program, programs_folder, samovar};
use serde_json::{Value, json};

fn profile(name: &str, options: &[&str]) -> Command {
    let mut command = samovar(["profile"]);
    command.arg(program(name)).args(options).current_dir(programs_folder());
    command
}

fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|row| row[key] == name)
        .unwrap_or_else(|| panic!("no {name} in {list}"))
}

#[test]
fn the_chatty_loop_is_named_first_and_everything_is_counted() {
    let found = profile("chatty", &["--json"]).ran().json();
    let first = &found["by_function"][0];
    assert_eq!(
        [&first["name"], &first["exits"], &first["bytes_out"]],
        [&json!("chatty::gossip"), &json!(3000), &json!(8000)]
    );
    assert_eq!(named(&found["by_usercall"], "name", "write")["exits"], 1000);
    assert_eq!(named(&found["by_usercall"], "name", "insecure_time")["exits"], 300);

    let advice = found["advice"].as_array().unwrap();
    assert_eq!(
        [&advice[0]["function"], &advice[1]["function"]],
        ["chatty::gossip", "chatty::glance_at_the_clock"]
    );
    assert!(advice[0]["text"].as_str().unwrap().contains("BufWriter"));
    let saved_exits = advice[0]["modelled_saving_seconds"].as_f64().unwrap() / (13_906.0 / 2.1e9);
    assert_eq!(saved_exits.round(), 2997.0, "all writes but one, each with its alloc and free");

    let wait = named(&found["waits"], "function", "chatty::take");
    assert_eq!((&wait["on"], &wait["waits"]), (&json!("lock"), &json!(1)));

    let memory = |name: &str| found["memory"][name].as_u64().unwrap();
    assert!((3 << 20..3200 << 10).contains(&memory("peak_heap")) && memory("heap_size") == 8 << 20);
    assert!(
        (100 << 10..110 << 10).contains(&memory("peak_stack")) && memory("stack_size") == 256 << 10
    );
    assert_eq!((memory("threads_used"), memory("threads")), (2, 5));
}

#[test]
fn the_share_of_transitions_follows_the_cost_model() {
    let model = r#"{"name": "slow", "round_trip_ns": 1e7, "store_bypass_mitigation": false}"#;
    let found = profile("ordinary", &["--json", "--cost-model", model, "--", "cat"])
        .fed(&[b'x'; 100_000])
        .json();
    let number = |value: &Value| value.as_f64().unwrap();
    let (transitions, measured) =
        (number(&found["modelled_transition_seconds"]), number(&found["measured_seconds"]));
    assert!((transitions - number(&found["total"]["exits"]) * 0.01).abs() < 1e-6);
    assert!(
        (number(&found["modelled_transition_share"]) - transitions / (transitions + measured))
            .abs()
            < 0.01
    );
    assert_eq!(found["total"]["bytes_in"], 100_000);
}

#[test]
fn the_table_ends_with_advice_and_the_flame_graph_has_the_stacks() {
    let folder = tempfile::tempdir().unwrap();
    let svg = folder.path().join("exits.svg");
    let ran = profile("chatty", &["--flame-graph", svg.to_str().unwrap()]).ran();
    let (tables, advice) = ran.succeeded().split_once("Advice").unwrap();
    assert!(advice.lines().nth(1).unwrap().contains("in chatty::gossip"));
    assert!(tables.contains("(modelled)") && !tables.contains("chatter"));
    assert_eq!(ran.stderr.matches("chatter").count(), 1000);
    let svg = fs::read_to_string(svg).unwrap();
    assert!(
        svg.contains("<title>chatty::gossip (3,000 exits")
            && svg.contains("<title>usercall write (1,000 exits")
    );

    profile("chatty", &["--flame-graph", "/proc/exits.svg"]).ran().refused(&["/proc"]);
}

#[test]
fn a_failure_or_ctrl_c_still_gives_a_profile() {
    assert!(
        profile("ordinary", &["--", "panic"])
            .ran()
            .ended(1, &["panicked"])
            .stdout
            .contains("Advice")
    );

    let mut command = profile("chatty", &["--json", "--", "wait"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = Background(command.spawn().unwrap());
    let mut printed = BufReader::new(server.0.stderr.take().unwrap()).lines();
    assert!(printed.any(|line| line.unwrap() == "waiting"));
    Command::new("kill").args(["-INT", &server.0.id().to_string()]).ran().succeeded();
    let found: Value =
        serde_json::from_str(&io::read_to_string(server.0.stdout.take().unwrap()).unwrap())
            .unwrap();
    assert_eq!((server.status(), &found["by_function"][0]["name"]), (0, &json!("chatty::gossip")));
}
