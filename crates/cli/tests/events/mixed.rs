//! Applications across SGX, TrustZone and Sancus.

use std::fs;
use std::process::Command;

use samovar_events_devices::Board;
use serde_json::{Value, json};

use super::app::{App, chain, started};
use super::home::fetch;
use crate::support::{
    Run, eventually, in_repository, installed, needs, results_in, samovar, target_dir, write_files,
};

const MODULE: &str = r#"#![cfg_attr(target_os = "none", no_std, no_main)]
use samovar_events_sdk::{Interface, Module};

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Relay;

impl Module for Relay {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[("numbered", |_, event, out| out.send("numbers", event))],
        outputs: &["numbers"],
        entries: &[("fail", |_, _, _| panic!())],
        ..Interface::NONE
    };
}

samovar_events_sdk::program!(Relay);
"#;

fn has_boards() -> bool {
    [Board::TrustZone, Board::Sancus].into_iter().all(|board| match board.check() {
        Ok(()) => true,
        Err(why) => needs(format!("a board, and {why}"), false),
    })
}

/// A chain whose nodes have these types. On Sancus a counter is a user's module in C.
fn chain_across(types: &[(&str, &str)]) -> App {
    let mut app = App::new(chain("sim", &Vec::from_iter(types.iter().map(|it| it.0)), "spongent"));
    for (at, (_, kind)) in types.iter().enumerate() {
        app.descriptor["nodes"][at]["type"] = json!(kind);
        app.descriptor["modules"][at]["type"] = json!(kind);
        if *kind == "sancus" {
            app.descriptor["modules"][at]["files"] = json!(["counter.c"]);
        }
    }
    fs::write(app.path("counter.c"), include_str!("counter.c")).unwrap();
    app
}

#[test]
fn the_mixed_home_works_through_updates_and_its_sensor_moves_with_its_state() {
    if !has_boards() || !installed("curl") {
        return;
    }
    let app = App::new(Value::Null);
    let (mut demo, text) =
        started(&mut app.samovar("events demo . --port 0 --nodes mixed"), "is up");
    let address = text.lines().find_map(|it| it.strip_prefix("address: https://127.0.0.1:"));
    let (port, token) = address.unwrap().split_once("/#").unwrap();
    let ask = |path, body| fetch(&app, port.parse().unwrap(), token, path, body).1;
    let shows = |part: &str| {
        eventually(part, || Some(ask("/get-status", None)).filter(|it| it.contains(part)))
    };
    let events = |verb: &str| app.samovar(&format!("events {verb} home.yaml")).ran();
    let led = |module: &str, state: &str| {
        let read = format!("call --module {module} --entry read_led");
        eventually("the LED", || (events(&read).succeeded().trim() == state).then_some(()));
    };
    let degrees = || {
        serde_json::from_str::<Value>(&shows("actual")).unwrap()["actual_temp"].as_f64().unwrap()
    };

    ask("/enable-switch", Some("{\"enable\": true}"));
    shows("\"switch_on\":true");
    led("switch_led", "0100");
    eventually("the room to cool", || (1.0..18.0).contains(&degrees()).then_some(()));
    ask("/set-desired-temp", Some("{\"temp\": 30}"));
    led("heating_led", "0100");
    eventually("the room to warm", || (degrees() > 18.4).then_some(()));
    let descriptor = fs::read_to_string(app.path("home.yaml")).unwrap();
    for place in ["sim, node: server", "sancus, node: hall"] {
        let moved = descriptor
            .replace("sensor, type: sancus, node: cellar", &format!("sensor, type: {place}"));
        fs::write(app.path("home.yaml"), moved).unwrap();
        events("update --module sensor").succeeded();
        // A sensor that had started afresh would be at 18 degrees, and cooling.
        let before = degrees();
        let next = eventually("a reading", || Some(degrees()).filter(|it| *it != before));
        assert!(next > before && before > 18.4, "{before}, and then {next}");
    }
    for module in ["gateway", "light_switch"] {
        events(&format!("update --module {module}")).succeeded();
    }
    events("update --module switch_led").refused(&["the LED's slot", "nothing was changed"]);
    assert!(shows("\"switch_on\":true").contains("\"heating_on\":true"));
    ask("/set-desired-temp", Some("{\"temp\": 15}"));
    led("heating_led", "0000");
    ask("/enable-switch", Some("{\"enable\": false}"));
    led("switch_led", "0000");
    let status = events("status").succeeded().split_whitespace().collect::<Vec<_>>().join(" ");
    for row in
        ["web server sim running", "gateway hub trustzone running", "sensor hall sancus running"]
    {
        assert!(status.contains(row), "{status}");
    }

    // The drivers give their LEDs up, so that all can be deployed again.
    for verb in ["reset", "deploy --module switch_led", "attest --module switch_led"] {
        events(verb).succeeded();
    }
    Command::new("kill").args(["-INT", &demo.0.id().to_string()]).ran();
    assert_eq!(demo.status(), 0);
}

#[test]
fn users_modules_pass_every_event_once_and_in_order_while_they_are_updated() {
    if !has_boards() {
        return;
    }
    let mut app = chain_across(&[
        ("source", "sim"),
        ("arm", "trustzone"),
        ("msp", "sancus"),
        ("sink", "sim"),
    ]);
    let sdk = in_repository("services/events/sdk");
    let manifest = format!(
        "[package]\nname = 'relay'\nedition = '2024'\n[workspace]\n[dependencies]\nsamovar-events-sdk.path = {sdk:?}\n\
         serde = {{ version = '1', default-features = false, features = ['derive'] }}\n"
    );
    write_files(&app.path("relay"), &[("Cargo.toml", &manifest), ("src/main.rs", MODULE)]);
    fs::copy(in_repository("Cargo.lock"), app.path("relay/Cargo.lock")).unwrap();
    app.descriptor["modules"][1]["folder"] = "relay".into();
    app.descriptor["nodes"][1]["node_key"] = "ab".repeat(32).into();
    app.descriptor["nodes"][2]["node_key"] = "cd".repeat(16).into();
    let building = |app: &App, verb: &str| {
        let mut command = app.command(verb);
        command.env("CARGO_TARGET_DIR", target_dir());
        command
    };
    let _up = started(&mut building(&app, "up"), "is up");
    for module in ["arm", "msp"] {
        app.make("source", "make", 60);
        building(&app, &format!("update --module {module}")).ran().succeeded();
    }
    app.expect("msp", 120);
    app.expect("sink", 120);

    let long = format!("call --module msp --entry report --arg {}", "00".repeat(600));
    app.run(&long).refused(&["up to 512 bytes"]);
    app.descriptor["nodes"][2]["vendor_id"] = 5.into();
    app.descriptor["nodes"][2]["vendor_key"] = "ef".repeat(16).into();
    app.run("update --module msp").ended(1, &["msp gets no keys", "another key", "called off"]);
    app.make("source", "make", 1);
    app.expect("sink", 121);
    app.run("call --module arm --entry fail").ended(1, &["arm has ended"]);
    eventually("arm to be brought back", || (app.run("status").status == 0).then_some(()));
    app.make("source", "make", 1);
    app.expect("sink", 122);
}

#[test]
fn a_violation_resets_the_board_which_can_then_be_used_again() {
    if !needs("clang and lld", Board::Sancus.check().is_ok()) {
        return;
    }
    let mut app = chain_across(&[("spy", "sancus"), ("victim", "sancus")]);
    app.descriptor["modules"][1]["node"] = "spy_node".into();
    app.descriptor["nodes"].as_array_mut().unwrap().pop();
    let _up = started(&mut app.command("up"), "is up");
    let victim = app.state()["modules"]["victim"]["number"].clone();
    // The victim came second, so it is in slot 2.
    app.run("call --module spy --entry peek --arg 1a00").ended(1, &["spy has ended"]);
    eventually("both to be brought back", || (app.run("status").status == 0).then_some(()));
    assert_ne!(app.state()["modules"]["victim"]["number"], victim);
    app.descriptor["connections"][0]["encryption"] = "aes".into();
    app.run("connect").ended(1, &["Sancus has no AES"]);
    assert_eq!(app.number("victim", "report"), 0);
    fs::write(app.path("counter.c"), "int x = ;").unwrap();
    app.run("build").ended(1, &["spy does not build", "counter.c:1"]);
}

#[test]
fn an_event_that_is_too_long_for_sancus_is_counted_and_holds_nothing_up() {
    if !needs("clang and lld", Board::Sancus.check().is_ok()) {
        return;
    }
    let mut app = chain_across(&[("source", "sim"), ("sink", "sancus")]);
    let direct = json!({"name": "in", "direct": true, "to_module": "source", "to_input": "numbered", "encryption": "aes"});
    app.descriptor["connections"].as_array_mut().unwrap().push(direct);
    let _up = started(&mut app.command("up"), "is up");
    app.run(&format!("output --connection in --arg {}", "00".repeat(33))).succeeded();
    app.make("source", "make", 3);
    app.expect("sink", 3);
    assert!(
        app.run("status").succeeded().contains("1 event left out, as sink takes at most 32 bytes")
    );
}

#[test]
fn the_originals_descriptor_runs_on_its_own_types_of_node() {
    let Some(mut app) = App::originals_home().filter(|_| has_boards()) else { return };
    let _up = started(&mut app.command("up --on sim --nodes mixed"), "is up");
    app.run("output --connection init-led-2 --arg 0000").succeeded();
    app.descriptor["connections"].as_array_mut().unwrap().push(
        json!({"name": "heat", "direct": true, "to_module": "gateway", "to_input": "enable_heating", "encryption": "aes"}),
    );
    app.run("output --connection heat --arg 0100").succeeded();
    eventually("the LED", || (app.number("led_driver_2", "read_led") != 0).then_some(()));
    assert!(app.run("status").succeeded().contains(" trustzone "));
}

#[test]
fn qemu_ends_with_a_node_that_is_killed() {
    if !has_boards() {
        return;
    }
    let mut app = App::new(chain("trustzone", &["one"], "aes"));
    let key = app.run("key").succeeded().trim().to_owned();
    let node = format!("events node --listen 127.0.0.1:0 --deployer {key} --board trustzone");
    app.nodes.push((started(&mut app.samovar(&node), "listening").0, 0));
    let [qemu] = &app.processes(0)[..] else { panic!("it has not one child") };
    let is_running =
        || fs::read(format!("/proc/{qemu}/cmdline")).is_ok_and(|it| it.starts_with(b"qemu"));
    assert!(is_running());
    app.nodes[0].0.0.kill().unwrap();
    eventually("QEMU to end", || (!is_running()).then_some(()));
}

#[test]
fn the_benchmark_gives_each_tee_its_stages_and_says_where_the_times_are_from() {
    if !has_boards() {
        return;
    }
    let out = tempfile::tempdir().unwrap();
    let ran = samovar("bench events --nodes mixed --runs 1 --presses 110 --out".split(' '))
        .arg(out.path())
        .ran();
    for part in [
        "TrustZone, emulated",
        "Sancus, modelled",
        "432.62",
        "decryption (modelled)",
        "Neither is hardware",
    ] {
        assert!(ran.succeeded().contains(part), "no {part:?} in {}", ran.stdout);
    }
    assert!(!ran.stdout.contains("was idle"));
    let report = fs::read_to_string(out.path().join("report.html")).unwrap();
    assert!(report.contains("light switch: network (modelled and emulated)</span><svg"));
    let csv = fs::read_to_string(out.path().join("events-tees.csv")).unwrap();
    let figure = |start: &str| -> f64 {
        csv.lines()
            .find_map(|it| it.strip_prefix(start))
            .unwrap()
            .split(',')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    // Cycles are counted, and not timed: 22 permutations of 173, and the calls around them.
    assert_eq!(csv.lines().count(), 1 + 17);
    assert!((0.475..0.52).contains(&figure("sim,\"SPONGENT, opening\",Sancus,")), "{csv}");
    let results = results_in(out.path());
    let seconds =
        results["measurements"].as_array().unwrap().iter().filter(|it| it["metric"] == "seconds");
    let shares = Vec::from_iter(seconds.map(|it| it["modelled_share"].as_f64().unwrap()));
    assert!(shares.len() == 4 && shares[0] > 0.0, "{shares:?}");
    // Bytes are counted too: the sensor's program of 7 to 9 KiB crosses the line, at 5,760 a second.
    let of_update = |module: &str, metric: &str| {
        let mut all = results["measurements"].as_array().unwrap().iter();
        let found = all.find(|it| it["params"]["module"] == module && it["metric"] == metric);
        ["median", "modelled_share"].map(|it| found.unwrap()[it].as_f64().unwrap()).iter().product()
    };
    let [whole, down]: [f64; 2] = ["seconds", "downtime_seconds"].map(|it| of_update("sensor", it));
    assert!((1.2..1.8).contains(&whole) && (0.01..0.2).contains(&down), "{whole} and {down}");
}

#[test]
fn without_the_tools_each_command_says_what_to_install() {
    let app = chain_across(&[("arm", "trustzone"), ("msp", "sancus")]);
    let bare = |mut command: Command| {
        command.env("PATH", "").env("SAMOVAR_CACHE", app.path("cache")).ran()
    };
    for arguments in ["events demo --nodes mixed --port 0", "bench events --nodes mixed"] {
        bare(app.samovar(arguments))
            .refused(&["apt install qemu-system-arm", "apt install clang lld"]);
    }
    bare(app.command("up")).refused(&["qemu-system-arm"]);
    bare(app.samovar("events setup")).ended(2, &["apt install"]);
    let ran = bare(app.samovar("bench events --runs 1 --case spongewrap"));
    assert!(
        ran.succeeded().lines().any(|it| it.starts_with("Skipped") && it.contains("clang lld"))
    );
    if needs("QEMU", has_boards()) {
        app.command("up")
            .env("SAMOVAR_CACHE", app.path("cache"))
            .ran()
            .refused(&["samovar events setup"]);
    }
    let mut app = app;
    app.descriptor["nodes"][0]["node_key"] = "abcd".into();
    app.run("build").refused(&["node_key of arm_node", "64 hexadecimal digits"]);
}
