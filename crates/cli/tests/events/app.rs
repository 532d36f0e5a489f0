//! An application in a folder of its own, with nodes that are started by hand.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Background, Ran, Run, eventually, outside, samovar};

pub struct App {
    pub folder: TempDir,
    pub descriptor: Value,
    /// Each node's process and its port.
    pub nodes: Vec<(Background, u16)>,
}

/// Starts a server, and gives what it prints up to the line that has `last`.
pub fn started(command: &mut Command, last: &str) -> (Background, String) {
    let mut server = Background(command.stdout(Stdio::piped()).spawn().unwrap());
    let (mut output, mut text) = (BufReader::new(server.0.stdout.as_mut().unwrap()), String::new());
    while !text.contains(last) {
        assert!(output.read_line(&mut text).unwrap() > 0, "{command:?} ended after {text:?}");
    }
    (server, text)
}

/// Counters, the first of which makes numbers that each passes on to the next. Each has a node.
pub fn chain(on: &str, names: &[&str], cipher: &str) -> Value {
    let node = |name| json!({"type": on, "name": format!("{name}_node"), "host": "127.0.0.1", "reactive_port": 0});
    let module = |name| json!({"type": on, "name": name, "node": format!("{name}_node"), "folder": "counter"});
    let link = |pair: &[&str]| json!({"from_module": pair[0], "from_output": "numbers", "to_module": pair[1], "to_input": "numbered", "encryption": cipher});
    json!({
        "nodes": Vec::from_iter(names.iter().map(node)),
        "modules": Vec::from_iter(names.iter().map(module)),
        "connections": Vec::from_iter(names.windows(2).map(link)),
    })
}

impl App {
    pub fn new(descriptor: Value) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), descriptor, nodes: Vec::new() }
    }

    /// The original's smart home, on free ports, if its descriptor is at hand.
    pub fn originals_home() -> Option<Self> {
        let file = fs::read(outside("descriptors/smart-home.json")?).unwrap();
        let mut descriptor: Value = serde_json::from_slice(&file).unwrap();
        for node in descriptor["nodes"].as_array_mut().unwrap() {
            node["reactive_port"] = 0.into();
        }
        Some(Self::new(descriptor))
    }

    /// With each node started on `on`, or as a legacy one, and its port in the descriptor.
    pub fn with_nodes(descriptor: Value, on: &str) -> Self {
        Self::new(descriptor).start_nodes(on)
    }

    pub fn start_nodes(self, on: &str) -> Self {
        let mut app = self;
        let key = app.run("key").succeeded().trim().to_owned();
        let options =
            if on == "legacy" { "--legacy".into() } else { format!("--deployer {key} --on {on}") };
        for at in 0..app.descriptor["nodes"].as_array().unwrap().len() {
            let arguments = format!("events node --listen 127.0.0.1:0 --log error {options}");
            let (node, line) = started(&mut app.samovar(&arguments), "listening");
            let port: u16 = line.trim().rsplit(':').next().unwrap().parse().unwrap();
            app.descriptor["nodes"][at]["reactive_port"] = port.into();
            app.nodes.push((node, port));
        }
        app
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn samovar(&self, arguments: &str) -> Command {
        let mut command = samovar(arguments.split(' '));
        command.current_dir(&self.folder).env("SAMOVAR_MACHINE", self.path("machine.json"));
        command
    }

    /// A verb with its options, on the descriptor as it now is.
    pub fn command(&self, verb: &str) -> Command {
        fs::write(self.path("app.json"), self.descriptor.to_string()).unwrap();
        self.samovar(&format!("events {verb} app.json"))
    }

    pub fn run(&self, verb: &str) -> Ran {
        self.command(verb).ran()
    }

    #[track_caller]
    pub fn deploy(&self) {
        ["deploy", "attest", "connect", "register"]
            .iter()
            .for_each(|verb| _ = self.run(verb).succeeded());
    }

    /// Calls an entry of a counter, once it has room for events: until then it refuses calls.
    #[track_caller]
    pub fn number(&self, module: &str, entry: &str) -> u32 {
        eventually("room for events", || {
            let ran = self.run(&format!("call --module {module} --entry {entry}"));
            (!ran.stderr.contains("connections are full"))
                .then(|| u32::from_str_radix(ran.succeeded().trim(), 16).unwrap())
        })
    }

    /// Has a counter make events. Gives how many it has made in all.
    pub fn make(&self, module: &str, entry: &str, count: u32) -> u32 {
        self.number(module, &format!("{entry} --arg {count:08x}"))
    }

    /// Waits until a counter has taken just so many events, each of which had the next number.
    #[track_caller]
    pub fn expect(&self, module: &str, count: u32) {
        let taken = eventually("events to arrive", || {
            Some(self.number(module, "report")).filter(|it| *it >= count)
        });
        assert_eq!((taken, self.number(module, "strays")), (count, 0));
    }

    pub fn state(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path("app.json.state")).unwrap()).unwrap()
    }

    /// The processes of a node's modules.
    pub fn processes(&self, node: usize) -> Vec<String> {
        children(&self.nodes[node].0.0.id().to_string())
    }
}

pub fn children(id: &str) -> Vec<String> {
    let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
    children.split_whitespace().map(String::from).collect()
}
