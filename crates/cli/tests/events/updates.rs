//! Live updates: nothing is lost or doubled, and there is one commit point.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::app::{App, chain};
use super::proxy;

/// Lets so many more frames through from the deployer. It never hears the answer to the last.
pub fn cut_off(app: &mut App) -> Arc<Mutex<usize>> {
    let left = Arc::new(Mutex::new(usize::MAX));
    for (at, (_, port)) in app.nodes.iter().enumerate() {
        let left = left.clone();
        let meddler = move |frame| {
            let mut left = left.lock().unwrap();
            let frames = Vec::from_iter((*left > 0).then_some(frame));
            *left = left.saturating_sub(1);
            (frames, *left > 0)
        };
        app.descriptor["nodes"][at]["deploy_port"] =
            proxy::before(*port, Arc::new(Mutex::new(meddler))).into();
    }
    left
}

/// A chain whose source makes an event every two milliseconds.
fn under_load(on: &str) -> App {
    let mut descriptor = chain(on, &["source", "middle", "sink"], "aes");
    descriptor["periodic-events"] = json!([{"module": "source", "entry": "make", "frequency": 2}]);
    App::with_nodes(descriptor, on)
}

fn stop_and_check(app: &mut App) {
    app.descriptor["periodic-events"] = json!([]);
    app.run("register").succeeded();
    let made = app.make("source", "make", 0);
    app.expect("middle", made);
    app.expect("sink", made);
}

#[test]
fn each_module_is_updated_and_moved_under_load_and_keeps_its_state_and_its_calls() {
    let mut app = under_load("sim");
    app.deploy();
    for (module, connections, node) in [
        (1, "2 connections", "sink_node"),
        (0, "1 connection", "middle_node"),
        (2, "1 connection", "sink_node"),
    ] {
        let name = app.descriptor["modules"][module]["name"].as_str().unwrap().to_owned();
        let keys = app.state()["modules"][&name]["keys"].clone();
        app.descriptor["modules"][module]["node"] = node.into();
        app.make("source", "make", 4000);
        assert!(app.run(&format!("update --module {name}")).succeeded().contains(connections));
        assert_ne!(keys, app.state()["modules"][&name]["keys"]);
    }
    assert_eq!([0, 1, 2].map(|node| app.processes(node).len()), [0, 1, 2]);
    let made = app.make("source", "make", 0);
    crate::support::eventually("periodic calls", || {
        (app.make("source", "make", 0) > made).then_some(())
    });
    stop_and_check(&mut app);
}

#[test]
fn an_update_that_is_cut_at_any_frame_is_undone_or_finished() {
    let mut app = under_load("native");
    let left = cut_off(&mut app);
    app.deploy();
    let mut outcomes = Vec::new();
    for frames in 1.. {
        let before = app.state()["modules"]["middle"]["number"].clone();
        *left.lock().unwrap() = frames;
        let is_whole = app.run("update --module middle").status == 0;
        *left.lock().unwrap() = usize::MAX;
        assert_eq!(app.number("middle", "strays"), 0);
        app.run("status").succeeded();
        assert_eq!(app.processes(1).len(), 1, "after {frames} frames");
        outcomes.push(before != app.state()["modules"]["middle"]["number"]);
        if is_whole {
            break;
        }
    }
    let finished = outcomes.iter().filter(|it| **it).count();
    assert!(finished > 5 && outcomes.len() > finished + 10, "{outcomes:?}");
    stop_and_check(&mut app);
}

#[test]
fn a_peer_that_is_out_of_reach_calls_an_update_off_unless_it_is_disabled() {
    let mut app = App::with_nodes(chain("native", &["source", "middle", "sink"], "aes"), "native");
    app.deploy();
    app.run("disable --module sink").succeeded();
    app.nodes.pop();
    assert!(app.run("update --module middle").succeeded().contains("1 connection"));
    app.make("source", "make", 2);
    app.expect("middle", 2);
    app.nodes.remove(0);
    app.run("update --module middle").ended(1, &["source_node", "called off"]);
    assert_eq!((app.number("middle", "report"), app.processes(0).len()), (2, 1));
    app.run("reset").ended(1, &["source did not confirm"]);
}

#[test]
fn state_that_is_not_confirmed_leaves_the_old_instance_running() {
    let mut app = App::with_nodes(chain("sim", &["source", "sink"], "spongent"), "sim");
    app.descriptor["connections"] = json!([]);
    app.deploy();
    app.make("source", "make", 7);
    app.descriptor["modules"][0]["folder"] = "light_switch".into();
    app.run("update --module source").ended(1, &["cannot read the old state", "called off"]);
    assert_eq!((app.make("source", "make", 1), app.processes(0).len()), (8, 1));

    // The original's way hands over only what the entry sends, which is the other count.
    app.descriptor["modules"][0]["folder"] = "counter".into();
    app.descriptor["connections"] =
        json!([{"direct": true, "to_module": "source", "to_input": "count", "encryption": "aes"}]);
    app.run("output --connection 0").succeeded();
    app.run("update --module source --entry __save --output __transfer --input __restor")
        .refused(&["\"__restore\"", "nothing was changed"]);
    app.run("update --module source --entry __save --output __transfer --input __restore")
        .succeeded();
    assert_eq!((app.number("source", "report"), app.make("source", "make", 0)), (1, 0));
}
