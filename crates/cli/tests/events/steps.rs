//! The deployer's steps, one by one, and whom a node and a module obey.

use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use graviola::signing::eddsa::Ed25519SigningKey;
use samovar_client::{read_frame, write_frame};
use samovar_events_protocol::node::{Order, Outcome, ToNode, signed};
use samovar_events_protocol::{decode, encode};
use serde_json::{Value, json};

use super::app::{App, chain};
use super::proxy;
use crate::support::{Run, eventually};

fn one_counter(on: &str) -> Value {
    let mut descriptor = chain(on, &["counter"], "aes");
    descriptor["connections"] = json!([
        {"name": "tell", "direct": true, "to_module": "counter", "to_input": 2, "encryption": "aes"},
        {"name": "ask", "direct": true, "to_module": "counter", "to_handler": "reverse", "encryption": "spongent"},
    ]);
    descriptor
}

#[test]
fn each_verb_does_its_step_and_says_which_is_missing() {
    let mut app = App::with_nodes(one_counter("sim"), "sim");
    app.run("attest").refused(&["run `deploy`"]);
    let built = app.run("build --mode release").succeeded().to_owned();
    app.run("deploy --deploy-in-order --verbose").succeeded();
    assert!(built.contains(app.state()["modules"]["counter"]["mrenclave"].as_str().unwrap()));
    app.run("connect").refused(&["run `attest`"]);
    app.run("attest --module counter").ended(0, &["protects nothing"]);
    app.run("connect --connection 1").succeeded();

    app.run("output --connection tell --arg 00").succeeded();
    assert_eq!(app.run("request --connection ask --arg 0102ff").succeeded(), "ff0201\n");
    let from_input = app.command("request --connection ask --arg-file -").fed(b"0102\n");
    assert_eq!(from_input.succeeded(), "0201\n");
    app.run("call --module counter --entry 5 --out result").succeeded();
    assert_eq!(fs::read(app.path("result")).unwrap(), [0, 0, 0, 1]);
    app.run("call --module counter --entry reprot").refused(&["did you mean \"report\""]);
    app.run("output --connection ask").refused(&["use `request`"]);
    app.run("output --connection tell --arg 0").refused(&["hexadecimal"]);
    assert_eq!(
        fs::metadata(app.path("app.json.state")).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(fs::read_to_string(app.path("app.json")).unwrap(), app.descriptor.to_string());

    app.descriptor["periodic-events"] =
        json!([{"module": "counter", "entry": "make", "frequency": 5}]);
    app.run("register --output yaml").succeeded();
    eventually("periodic calls", || (app.make("counter", "make", 0) > 3).then_some(()));
    // As with the original, the state can stand for the descriptor.
    app.samovar("events disable --module counter app.json.state").ran().succeeded();
    assert_eq!(app.make("counter", "make", 0), app.make("counter", "make", 0));
    app.run("reset").succeeded();
    assert!(app.processes(0).is_empty());
    app.run("call --module counter --entry report").refused(&["run `deploy`"]);
}

#[test]
fn taking_hardware_for_the_simulator_is_neither_sticky_nor_silent() {
    let app = App::with_nodes(one_counter("sgx"), "sim");
    app.run("deploy --on sim").succeeded();
    app.run("attest").ended(0, &["were deployed with --on sim, which protects nothing"]);
    app.run("deploy").refused(&["give that again, or run `reset`"]);
    app.run("reset").succeeded();
    app.run("build --on sim").succeeded();
    app.run("deploy").succeeded();
    app.run("attest").ended(1, &["gets no keys", "--allow-simulated"]);
}

#[test]
fn a_state_of_the_first_format_opens() {
    let app = App::new(chain("sim", &["source", "sink"], "aes"));
    fs::write(app.path("app.json.state"), include_str!("state-1.json")).unwrap();
    let before = app.state();
    assert_eq!(app.run("key").succeeded().trim(), before["sample_public_key"]);
    assert!(
        ["modules", "wires", "seed"]
            .iter()
            .all(|it| before[it] == app.state()[it] && !before[it].is_null())
    );
    app.run("key --result app.json").refused(&["would be lost"]);
}

#[test]
fn only_the_image_that_was_built_gets_keys_and_only_on_hardware_unless_allowed() {
    let mut app = App::with_nodes(one_counter("sgx"), "sim");
    app.run("deploy").succeeded();
    app.run("attest").ended(1, &["gets no keys", "--allow-simulated"]);
    let honest = app.state();

    // What the deployer would expect, had it built the module with another heap.
    app.descriptor["modules"][0]["heap_size"] = json!(48 << 20);
    let mut other = honest.clone();
    other["modules"]["counter"]["mrenclave"] =
        app.run("build").succeeded().split_whitespace().nth(1).into();
    fs::write(app.path("app.json.state"), other.to_string()).unwrap();
    app.run("attest --allow-simulated").ended(1, &["gets no keys", "the policy wants"]);
    assert!(app.state()["modules"]["counter"]["keys"].is_null());
    fs::write(app.path("app.json.state"), honest.to_string()).unwrap();
    app.run("attest --allow-simulated").succeeded();

    let stranger = App::new(app.descriptor.clone());
    assert_ne!(
        stranger.run("build").succeeded(),
        app.run("build").succeeded(),
        "the deployer's key is measured"
    );
}

#[test]
fn an_offer_that_was_altered_or_replaced_on_its_way_gives_no_keys() {
    let mut app = App::with_nodes(one_counter("sim"), "sim");
    let (mut offers, mut first) = (0, Vec::new());
    let meddler = move |mut frame: Vec<u8>| {
        if let Some((ToNode::Manage(_), [2, ..])) = decode(&frame) {
            offers += 1;
            if offers == 1 {
                first = frame.clone();
                *frame.last_mut().unwrap() ^= 1;
            } else if offers == 2 {
                frame = first.clone();
            }
        }
        (vec![frame], true)
    };
    app.descriptor["nodes"][0]["deploy_port"] =
        proxy::before(app.nodes[0].1, Arc::new(Mutex::new(meddler))).into();
    app.run("deploy").succeeded();
    app.run("attest").ended(1, &["gets no keys", "another deployer"]);
    app.run("attest").ended(1, &["gets no keys", "is to another offer"]);
    app.run("attest").succeeded();
}

#[test]
fn a_connection_that_is_cut_short_as_it_is_made_or_dropped_is_never_half_there() {
    let mut app = App::with_nodes(chain("native", &["source", "sink"], "aes"), "native");
    let (left, wanted) = (super::updates::cut_off(&mut app), app.descriptor["connections"].clone());
    app.deploy();
    let cut = |app: &App, frames| {
        *left.lock().unwrap() = frames;
        let status = app.run("connect").status;
        *left.lock().unwrap() = usize::MAX;
        status == 0
    };
    let (mut made, mut has_finished) = (0, false);
    for frames in 1.. {
        for is_dropping in [true, false] {
            app.descriptor["connections"] = json!([]);
            has_finished = cut(&app, if is_dropping { frames } else { usize::MAX });
            app.descriptor["connections"] = wanted.clone();
            has_finished &= !is_dropping && cut(&app, frames);
            app.run("connect").succeeded();
            made = app.make("source", "make", 3);
            app.expect("sink", made);
        }
        if has_finished {
            break;
        }
    }
    assert!(made > 40, "{made}");
}

/// The answer to each of these frames, until the node hangs up.
fn answers(port: u16, frames: impl IntoIterator<Item = Vec<u8>>) -> Vec<Outcome> {
    let socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let ask = |mut frame: Vec<u8>| {
        write_frame(&socket, &frame)
            .and_then(|()| read_frame(&socket, 1 << 20, &mut frame))
            .ok()?;
        Some(decode(&frame).unwrap().0)
    };
    frames.into_iter().map_while(ask).collect()
}

/// Weaknesses 7, 8 and 9 of the original.
#[test]
fn a_node_obeys_no_stranger_and_no_replay_and_the_network_sees_no_key() {
    let mut app = App::with_nodes(one_counter("native"), "native");
    let (port, seen) = (app.nodes[0].1, Arc::new(Mutex::new(Vec::new())));
    let kept = seen.clone();
    let recorder = move |frame: Vec<u8>| {
        kept.lock().unwrap().push(frame.clone());
        (vec![frame], true)
    };
    app.descriptor["nodes"][0]["deploy_port"] =
        proxy::before(port, Arc::new(Mutex::new(recorder))).into();
    app.deploy();
    let first = app.state()["modules"]["counter"]["keys"].clone();
    app.run("reset").succeeded();
    app.deploy();
    let (instance, seen) =
        (app.state()["modules"]["counter"].clone(), seen.lock().unwrap().clone());
    assert_ne!(first, instance["keys"]);
    for key in serde_json::from_value::<[[u8; 16]; 2]>(instance["keys"].clone()).unwrap() {
        assert!(!seen.iter().any(|frame| frame.windows(16).any(|it| it == key)));
    }

    let (greet, reset) = (encode(&ToNode::Greet, &[]), encode(&Order::Reset, &[]));
    let signature = Ed25519SigningKey::generate().unwrap().sign(&signed(&[0; 16], 0, &reset));
    let forged = encode(&ToNode::Signed, &[&signature, &reset[..]].concat());
    assert!(matches!(
        answers(port, [greet.clone(), forged])[..],
        [Outcome::Challenge(_), Outcome::Refused(_)]
    ));
    assert!(matches!(answers(port, seen)[..], [Outcome::Challenge(_), Outcome::Refused(_)]));
    let manage = ToNode::Manage(instance["number"].as_u64().unwrap().try_into().unwrap());
    assert_eq!(answers(port, [greet, encode(&manage, &[1])]).len(), 1);
    assert!(answers(port, [b"junk".into()]).is_empty());
    App::new(app.descriptor.clone()).run("deploy").ended(1, &["obeys another deployer"]);
    assert_eq!(app.number("counter", "report"), 0);
}

#[test]
fn a_deployment_that_is_cut_short_again_and_again_gets_there() {
    let mut app = App::with_nodes(chain("native", &["source", "sink"], "aes"), "native");
    let left = super::updates::cut_off(&mut app);
    let mut failures = 0;
    for verb in ["deploy", "attest", "connect"] {
        for frames in 1.. {
            *left.lock().unwrap() = frames;
            if app.run(verb).status == 0 {
                break;
            }
            failures += 1;
        }
    }
    *left.lock().unwrap() = usize::MAX;
    assert!(failures > 15, "{failures}");
    app.make("source", "make", 10);
    app.expect("sink", 10);
    assert_eq!([app.processes(0).len(), app.processes(1).len()], [1, 1]);
}
