//! The original's wire format, against its recorded frames and its Python library.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use samovar_events_protocol::legacy::{command, entry, frame, join, seal};
use samovar_events_protocol::{Cipher, Key, Sealer, Stamp};
use samovar_host::Build;
use samovar_payloads::PAYLOADS;
use serde_json::{Value, json};

use super::app::{App, chain};
use crate::support::{Run, in_repository, needs, outside};

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

fn aes(key: &[u8]) -> Sealer {
    Sealer::new(Cipher::Aes, &Key::from(<[u8; 16]>::try_from(key).unwrap()))
}

fn vectors() -> Option<Value> {
    Some(serde_json::from_slice(&std::fs::read(outside("wire-vectors.json")?).unwrap()).unwrap())
}

/// The built-in counter, as module 2 with this key.
fn counter(key: &[u8]) -> Vec<u8> {
    let mut program = PAYLOADS.find("events-legacy", Build::Native).unwrap().elf().to_vec();
    let place = program.windows(Stamp::BLANK.len()).position(|it| it == Stamp::BLANK).unwrap();
    Stamp { key: [key, &[0, 2], &[0; 14]].concat().try_into().unwrap(), name: "counter" }
        .write(&mut program[place..]);
    program
}

fn exchange(port: u16, request: &[u8]) -> Vec<u8> {
    let (mut socket, mut response) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), Vec::new());
    socket.write_all(request).and_then(|()| socket.read_to_end(&mut response)).unwrap();
    response
}

fn node_with_counter(key: &[u8]) -> (App, u16) {
    let (app, program) =
        (App::with_nodes(chain("native", &["only"], "aes"), "legacy"), counter(key));
    let (port, len) = (app.nodes[0].1, u32::try_from(program.len()).unwrap());
    assert_eq!(
        exchange(port, &[&[command::LOAD][..], &len.to_be_bytes(), &program].concat()),
        [0; 3]
    );
    (app, port)
}

/// Makes the module's key that of connection 1 too.
fn set_key(key: &[u8], endpoint: u16, counter: u16) -> Vec<u8> {
    let associated = [&[0][..], &join(&[1, endpoint, counter], &[])].concat();
    let argument = [&associated[..], &seal(&aes(key), &associated, key)].concat();
    frame(command::CALL_ENTRYPOINT, &join(&[2, entry::SET_KEY], &argument)).unwrap()
}

#[test]
fn events_are_the_originals_with_23_bytes_of_overhead() {
    let Some(vectors) = vectors() else { return };
    for it in vectors["aes_events"].as_array().unwrap() {
        let numbers = ["module_id", "connection_id"]
            .map(|field| it[field].as_u64().unwrap().try_into().unwrap());
        let sealed = seal(&aes(&bytes(&it["key"])), &bytes(&it["ad"]), &bytes(&it["plaintext"]));
        let event = frame(command::REMOTE_OUTPUT, &join(&numbers, &sealed)).unwrap();
        assert_eq!((event.len(), event), (23 + bytes(&it["plaintext"]).len(), bytes(&it["frame"])));
    }
}

#[test]
fn a_node_answers_the_recorded_session_as_the_original_did() {
    let Some(vectors) = vectors() else { return };
    let key = bytes(&vectors["session"]["module_key"]);
    let (_app, port) = node_with_counter(&key);
    // The recording starts after six commands and one event.
    (0..6).for_each(|counter| assert_eq!(exchange(port, &set_key(&key, 2, counter)), [0; 3]));
    exchange(
        port,
        &frame(command::REMOTE_OUTPUT, &join(&[2, 1], &seal(&aes(&key), &[0, 0], &[]))).unwrap(),
    );
    let (other_node, mut count) = (TcpListener::bind("127.0.0.1:0").unwrap(), 1_u32);
    let steps = vectors["session"]["steps"].as_array().unwrap();
    for step in steps {
        let mut request = bytes(&step["request"]);
        if request[0] == command::ADD_CONNECTION && request.len() == 14 {
            request[8..10].copy_from_slice(&other_node.local_addr().unwrap().port().to_be_bytes());
        }
        // The recording goes from the counter 10 to 12, and lacks the command between.
        if step["name"] == "disable" {
            assert_eq!(exchange(port, &set_key(&key, 2, 11)), [0; 3]);
        }
        assert_eq!(hex::encode(exchange(port, &request)), step["response"], "{step}");
        if let Some(is_delivered) = step["delivered"].as_bool() {
            count += u32::from(is_delivered);
            assert_eq!(exchange(port, &[1, 0, 4, 0, 2, 0, 5])[3..], count.to_be_bytes(), "{step}");
        }
        if step["emitted_frame"].is_string() {
            let mut emitted = bytes(&step["emitted_frame"]);
            other_node.accept().unwrap().0.read_exact(&mut emitted).unwrap();
            assert_eq!(emitted, bytes(&step["emitted_frame"]));
        }
    }
    assert!(steps.len() > 30 && count == 7);
}

#[test]
fn a_counter_is_not_let_wrap_and_nothing_leaves_the_machine() {
    let key = [5; 16];
    let (app, port) = node_with_counter(&key);
    exchange(port, &set_key(&key, 16385, 0));
    let make = |count: u32| {
        exchange(
            port,
            &frame(command::CALL_ENTRYPOINT, &join(&[2, 9], &count.to_be_bytes())).unwrap(),
        )[0]
    };
    assert_eq!((0..15).map(|_| make(4096)).chain([make(4095)]).max(), Some(0));
    assert_eq!(make(1), 5);
    exchange(port, &set_key(&key, 16385, 1));
    assert_eq!(make(1), 0);
    app.samovar("events node --legacy --listen 0.0.0.0:0").ran().refused(&["loopback only"]);
}

#[test]
fn the_deployer_speaks_it_when_told_and_warns() {
    let mut descriptor = chain("native", &["source", "sink"], "spongent");
    descriptor["connections"].as_array_mut().unwrap().extend([
        json!({"from_module": "source", "from_request": "ask", "to_module": "sink", "to_handler": "reverse", "encryption": "aes"}),
        json!({"name": "ask", "direct": true, "to_module": "sink", "to_handler": "reverse", "encryption": "aes"}),
    ]);
    let app = App::with_nodes(descriptor, "legacy");
    app.run("deploy --legacy").ended(0, &["not secure"]);
    app.deploy();
    app.make("source", "make_requests", 20);
    app.expect("source", 20);
    app.expect("sink", 20);
    assert_eq!(app.run("request --connection ask --arg 0102").succeeded(), "0201\n");
    app.run("status").ended(0, &["not secure"]);
    app.run("disable --module sink").succeeded();
    app.run("reset").succeeded();
}

#[test]
fn reactive_net_loads_and_calls_a_module() {
    let has_it = Command::new("python3")
        .args(["-c", "import reactivenet"])
        .output()
        .is_ok_and(|it| it.status.success());
    if !needs("python3 with reactive-net", has_it) {
        return;
    }
    let (key, app) = ([6; 16], App::with_nodes(chain("native", &["only"], "aes"), "legacy"));
    std::fs::write(app.path("module"), counter(&key)).unwrap();
    let event = join(&[2, 1], &seal(&aes(&key), &[0, 0], b"hi"));
    let mut python = Command::new("python3");
    python
        .arg(in_repository("crates/cli/tests/events/reactive.py"))
        .arg(app.nodes[0].1.to_string());
    python
        .arg(app.path("module"))
        .args([hex::encode(&set_key(&key, 2, 0)[3..]), hex::encode(event)]);
    assert_eq!(python.ran().succeeded(), "Ok\nOk\n00000001\nOk\nInternalError\n");
}
