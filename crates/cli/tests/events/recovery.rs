//! Crashes, frozen nodes and sealed state.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::app::{App, chain, children, started};
use crate::support::{Background, Run, eventually};

pub fn signal(name: &str, process: &str) {
    Command::new("kill").args([name, process]).ran().succeeded();
}

/// Three counters in a row, of which those named keep their states.
fn keeping(names: &[&str]) -> App {
    let mut descriptor = chain("sim", &["source", "middle", "sink"], "aes");
    for module in descriptor["modules"].as_array_mut().unwrap() {
        module["keep_state"] = names.contains(&module["name"].as_str().unwrap()).into();
    }
    App::new(descriptor)
}

fn up(app: &App, options: &str) -> Background {
    let errors = File::create(app.path("errors")).unwrap();
    started(app.command(&format!("up{options}")).stderr(errors), "is up").0
}

fn stop(mut up: Background) {
    signal("-INT", &up.0.id().to_string());
    assert_eq!(up.status(), 0);
}

/// The nodes are in the order in which they were started.
fn node_of(up: &Background, module: &str) -> String {
    let place = ["source", "middle", "sink"].iter().position(|it| *it == module).unwrap();
    children(&up.0.id().to_string()).swap_remove(place)
}

/// Kills a process, and waits until the module has a new instance and all is connected.
fn crash(app: &App, process: &str, module: &str) {
    let number = || app.state()["modules"][module]["number"].clone();
    let before = number();
    signal("-KILL", process);
    eventually("the module to come back", || {
        (number() != before && app.run("status").status == 0).then_some(())
    });
}

fn sealed_files(app: &App) -> Vec<PathBuf> {
    let files =
        fs::read_dir(app.path("app.json.state.d/sealed")).unwrap().map(|it| it.unwrap().path());
    files.filter(|it| it.extension().is_some_and(|it| it == "sealed")).collect()
}

#[test]
fn up_brings_back_a_module_and_a_node_and_no_event_is_lost_or_doubled_if_states_are_kept() {
    let mut app = keeping(&["source", "middle", "sink"]);
    app.descriptor["periodic-events"] =
        json!([{"module": "source", "entry": "make", "frequency": 2}]);
    let running = up(&app, "");
    for module in ["source", "middle", "sink"] {
        app.make("source", "make", 2000);
        crash(&app, &children(&node_of(&running, module))[0], module);
    }
    app.run("update --module middle").succeeded();
    app.make("source", "make", 2000);
    crash(&app, &node_of(&running, "middle"), "middle");
    let made = app.make("source", "make", 0);
    eventually("periodic calls", || (app.make("source", "make", 0) > made).then_some(()));
    stop(running);
    let errors = fs::read_to_string(app.path("errors")).unwrap();
    assert!(
        errors.contains("sink is running again, attested and connected, with its sealed state"),
        "{errors}"
    );
    assert!(!errors.contains("second signal"), "{errors}");

    app.descriptor["periodic-events"] = json!([]);
    let _running = up(&app, "");
    let total = app.make("source", "make", 1);
    assert!(total > made && made >= 8000);
    app.expect("middle", total);
    app.expect("sink", total);
    assert_eq!(
        (
            sealed_files(&app).len(),
            fs::read_dir(app.path("app.json.state.d/programs")).unwrap().count()
        ),
        (3, 3)
    );
    app.run("reset").succeeded();
    assert!(sealed_files(&app).is_empty());
}

#[test]
fn by_default_nothing_is_sealed_and_a_module_comes_back_new() {
    let mut app = App::with_nodes(chain("sim", &["source", "sink"], "aes"), "sim");
    app.run("watch").refused(&["first run `deploy`"]);
    app.deploy();
    app.make("source", "make", 4);
    app.expect("sink", 4);
    eventually("the acknowledgements", || {
        (app.run("status").succeeded().matches(" 4 ").count() == 3).then_some(())
    });
    // A crash does not deploy what has been edited since.
    app.descriptor["modules"][1]["folder"] = "light_switch".into();
    let _watch = started(&mut app.command("watch"), "watching");
    crash(&app, &app.processes(1)[0], "sink");
    app.make("source", "make", 1);
    eventually("the event", || (app.number("sink", "report") == 1).then_some(()));
    assert!(app.state()["kept"].is_null());

    app.descriptor["modules"][1] = json!({"type": "sim", "name": "sink", "node": "sink_node", "folder": "counter", "keep_state": true});
    app.run("update --module sink").ended(1, &["--data DIR", "called off"]);
}

#[test]
fn a_sealed_state_that_is_gone_altered_or_of_an_earlier_instance_is_refused() {
    let app = keeping(&["source"]);
    let running = up(&app, "");
    app.make("source", "make", 1);
    let earlier = fs::read(&sealed_files(&app)[0]).unwrap();
    stop(running);
    let running = up(&app, "");
    assert_eq!(app.make("source", "make", 1), 2);
    stop(running);

    let [file] = &sealed_files(&app)[..] else { panic!("there is not one file") };
    let mut altered = fs::read(file).unwrap();
    *altered.last_mut().unwrap() ^= 1;
    for bytes in [altered, earlier] {
        fs::write(file, bytes).unwrap();
        app.run("up")
            .ended(1, &["the sealed state of source is damaged", "--discard-state source"]);
    }
    fs::remove_file(file).unwrap();
    app.run("up").ended(1, &["is not on source_node", "--discard-state source"]);
    let _running = up(&app, " --discard-state source");
    assert_eq!(app.make("source", "make", 1), 1);
    app.run("up").refused(&["is running with app.json.state already"]);
    app.run("update --module source --discard-state source").succeeded();
    assert_eq!(app.make("source", "make", 0), 0);
}

#[test]
fn a_rollback_that_a_peer_can_see_is_reported_and_doubles_nothing() {
    let app = keeping(&["source", "middle"]);
    let running = up(&app, "");
    app.make("source", "make", 2);
    app.expect("sink", 2);
    let key = serde_json::from_value(app.state()["kept"]["source"]["key"].clone()).unwrap();
    let name = hex::encode(samovar_events_protocol::kept::locker(&key));
    let file = app.path(&format!("app.json.state.d/sealed/{name}.sealed"));
    let older = fs::read(&file).unwrap();
    app.make("source", "make", 3);
    app.expect("middle", 5);
    stop(running);
    fs::write(file, older).unwrap();
    let _running = up(&app, "");
    assert!(fs::read_to_string(app.path("errors")).unwrap().contains("an older sealed state"));
    assert_eq!((app.make("source", "make", 0), app.number("middle", "report")), (2, 5));
}

#[test]
fn no_sealed_state_passes_between_sgx_and_the_simulator() {
    let app = keeping(&["source"]);
    stop(up(&app, ""));
    let mut state: Value = app.state();
    state["kept"]["source"]["on"] = "sgx".into();
    fs::write(app.path("app.json.state"), state.to_string()).unwrap();
    app.run("up").ended(1, &["is from SGX, and `sim` would not protect it"]);

    state["kept"]["source"]["on"] = "sim".into();
    (state["modules"], state["wires"]) = (json!({}), json!([]));
    let hardware = App::new(chain("sgx", &["source"], "aes"));
    fs::write(hardware.path("app.json.state"), state.to_string()).unwrap();
    let hardware = hardware.start_nodes("sim");
    hardware.run("deploy").succeeded();
    hardware.run("attest --allow-simulated").ended(1, &["whose host could have forged it"]);
}

#[test]
fn a_module_that_the_descriptor_loses_keeps_its_sealed_state() {
    let mut app = keeping(&["source"]);
    let _running = up(&app, "");
    app.make("source", "make", 3);
    let whole = app.descriptor.clone();
    for list in ["modules", "connections"] {
        app.descriptor[list].as_array_mut().unwrap().remove(0);
    }
    app.deploy();
    app.descriptor = whole;
    app.deploy();
    assert_eq!(app.make("source", "make", 0), 3);
}

#[test]
fn a_recovery_that_is_cut_short_at_any_frame_is_finished_by_the_next_deployer() {
    let mut app = App::with_nodes(chain("native", &["source", "sink"], "aes"), "native");
    let left = super::updates::cut_off(&mut app);
    app.deploy();
    for frames in (1..).step_by(2) {
        signal("-KILL", &app.processes(1)[0]);
        eventually("the node to notice", || app.processes(1).is_empty().then_some(()));
        *left.lock().unwrap() = frames;
        let is_whole = app.run("update --module sink").status == 0;
        *left.lock().unwrap() = usize::MAX;
        let _watch = started(&mut app.command("watch"), "watching");
        eventually("all to be up", || (app.run("status").status == 0).then_some(()));
        app.make("source", "make", 1);
        eventually("the event", || (app.number("sink", "report") > 0).then_some(()));
        assert_eq!(app.processes(1).len(), 1, "after {frames} frames");
        if is_whole {
            return assert!(frames > 15);
        }
    }
}

#[test]
fn status_names_a_frozen_node_and_a_frozen_module_and_holds_up_no_other_command() {
    let app = App::with_nodes(chain("native", &["source", "middle", "sink"], "aes"), "native");
    app.deploy();
    signal("-STOP", &app.processes(1)[0]);
    signal("-STOP", &app.nodes[2].0.0.id().to_string());
    let output = File::create(app.path("status")).unwrap();
    let mut status = Background(app.command("status").stdout(output).spawn().unwrap());
    let call = app.samovar("events call --module source --entry report app.json").ran();
    assert_eq!((call.succeeded(), &*call.stderr), ("00000000\n", ""));
    assert_eq!(status.status(), 1);
    let table = fs::read_to_string(app.path("status")).unwrap();
    let row = |name: &str| table.lines().find(|it| it.trim_start().starts_with(name)).unwrap();
    assert!(
        row("source").contains("running") && row("middle").contains("does not answer"),
        "{table}"
    );
    assert!(row("sink").contains("the node sink_node at"), "{table}");
}
