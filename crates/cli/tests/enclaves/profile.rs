//! `samovar profile`, on a program with planted faults.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{fs, io};

use crate::support::{Background, Run, program, programs_folder, samovar};
use samovar_host::observe::excerpts::{FOLDER_VARIABLE, Recording};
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
    let saved_exits = advice[0]["modelled_saving_seconds"].as_f64().unwrap() / 5.49e-6;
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

fn seconds_of(found: &Value, list: &str, name: &str) -> f64 {
    named(&found["time"][list], "name", name)["seconds"].as_f64().unwrap()
}

#[test]
fn processor_time_is_split_by_function_line_and_kind_and_is_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let [svg, samples] = ["time.svg", "time.json"].map(|it| folder.path().join(it));
    let mut command = profile("busy", &["--json", "--time-graph", svg.to_str().unwrap()]);
    let found = command.arg("--speedscope").arg(&samples).args(["--", "mixed"]).ran().json();
    let [crunch, shovel] =
        ["busy::crunch", "busy::shovel"].map(|it| seconds_of(&found, "by_function", it));
    let whole = found["time"]["seconds"].as_f64().unwrap();
    assert!(
        crunch + shovel > 0.9 * whole
            && whole <= found["measured_seconds"].as_f64().unwrap() * 1.05
    );
    assert!(seconds_of(&found, "by_kind", "memcpy, memmove and memset") > 0.8 * shovel);
    assert!(found["time"]["by_line"][0]["name"].as_str().unwrap().contains("busy.rs:"));
    assert!(fs::read_to_string(svg).unwrap().contains("<title>busy::shovel ("));

    let file: Value = serde_json::from_slice(&fs::read(samples).unwrap()).unwrap();
    let list = |name: &str| file["profiles"][0][name].as_array().unwrap();
    let crunches = |stack: &&Value| {
        let mut frames = stack.as_array().unwrap().iter().map(|it| it.as_u64().unwrap());
        frames.any(|it| {
            file["shared"]["frames"][usize::try_from(it).unwrap()]["name"] == "busy::crunch"
        })
    };
    let weights = list("samples").iter().zip(list("weights")).filter(|it| crunches(&it.0));
    assert!((weights.map(|it| it.1.as_f64().unwrap()).sum::<f64>() - crunch).abs() < 1e-9);
}

#[test]
fn threads_that_fight_over_the_allocator_are_told_so() {
    let found = profile("busy", &["--json", "--", "allocate"]).ran().json();
    assert!(seconds_of(&found, "by_kind", "the allocator's lock") > 0.0);
    assert!(
        named(&found["time"]["by_function"], "name", "busy::churn")["lvi_seconds"].as_f64()
            > Some(0.0)
    );
    let advice = found["advice"].as_array().unwrap().iter();
    let mut about_it =
        advice.filter(|it| it["text"].as_str().unwrap().contains("the allocator and its lock"));
    assert_eq!(about_it.next().unwrap()["function"], "busy::churn");
}

#[test]
fn time_blocked_in_a_read_is_not_work() {
    let mut command = profile("chatty", &["--json", "--", "wait"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = Background(command.spawn().unwrap());
    let mut printed = BufReader::new(server.0.stderr.take().unwrap()).lines();
    assert!(printed.any(|line| line.unwrap() == "waiting"));
    std::thread::sleep(std::time::Duration::from_secs(1));
    drop(server.0.stdin.take());
    let found: Value = serde_json::from_reader(server.0.stdout.take().unwrap()).unwrap();
    let blocked = found["total"]["host_seconds"].as_f64().unwrap();
    assert!(found["measured_seconds"].as_f64().unwrap() < blocked / 2.0, "{found}");
}

#[test]
fn neither_sampling_nor_stepping_disturbs_the_enclave() {
    let sampled = profile("busy", &["--json", "--", "stack"]).ran();
    assert!(
        sampled.json()["time"]["samples"].as_u64() > Some(0)
            && sampled.stderr.contains("changed 0")
    );

    let run = |work: &str| {
        let mut command = samovar(["run"]);
        command.arg(program("busy")).args(["--", work]).current_dir(programs_folder());
        command
    };
    for (work, expected) in
        [("stack", "changed 0\n"), ("shuffle", run("shuffle").ran().succeeded())]
    {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(run(work).env(FOLDER_VARIABLE, folder.path()).ran().succeeded(), expected);
        let excerpts = &Recording::read_all(folder.path()).unwrap()[0].excerpts;
        assert!(excerpts.iter().any(|it| it.steps.len() > 1000), "{work}");
    }
}
