//! `check` and `graph`.

use std::fs;

use serde_json::json;

use super::app::{App, chain};
use crate::support::{Run, outside, samovar, write_files};

#[test]
fn the_originals_descriptors_are_valid_and_nothing_is_written_beside_them() {
    let Some(folder) = outside("descriptors") else { return };
    for (name, counts) in [
        ("smart-home.json", "6 nodes, 7 modules, 15 connections"),
        ("smart-home-native.json", "5 nodes, 5 modules, 11 connections"),
        ("state-transfer.json", "2 nodes, 1 module, 1 connection"),
    ] {
        let ran = samovar(["events", "check"]).arg(folder.join(name)).ran();
        assert!(ran.succeeded().contains(counts) && ran.stderr.is_empty(), "{ran:?}");
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), 4);
}

#[test]
fn an_error_names_the_field_and_the_nearest_name() {
    for (place, field, value, parts) in [
        ("/modules/1", "node", json!("sink_nod"), ["modules[1].node", "\"sink_node\""]),
        ("/modules/1", "name", json!("source"), ["modules[1].name", "is taken"]),
        ("/modules/0", "type", json!("sancus"), ["modules[0].type", "agree"]),
        ("/nodes/0", "type", json!("sxg"), ["nodes[0].type", "\"sgx\""]),
        ("/nodes/0", "reactive_port", json!(70000), ["nodes[0].reactive_port", "2^16"]),
        ("/nodes/1", "host", json!(null), ["nodes[1].host", "missing"]),
        ("/connections/0", "to_module", json!("snik"), ["connections[0].to_module", "\"sink\""]),
        ("/connections/0", "to_module", json!("source"), ["connections[0].to_module", "itself"]),
        ("/connections/0", "to_inptu", json!("x"), ["connections[0].to_inptu", "\"to_input\""]),
        ("/connections/0", "to_handler", json!("x"), ["connections[0].to_handler", "keep one"]),
        ("/connections/0", "direct", json!(true), ["connections[0].from_module", "deployer's"]),
        (
            "/connections/0",
            "encryption",
            json!("spongnet"),
            ["connections[0].encryption", "\"spongent\""],
        ),
        (
            "",
            "periodic-events",
            json!([{"module": "sink", "entry": "x", "frequency": 0}]),
            ["periodic-events[0].frequency", "1 ms"],
        ),
        ("", "modules", json!({}), ["modules", "a list"]),
    ] {
        let mut app = App::new(chain("sim", &["source", "sink"], "aes"));
        app.descriptor.pointer_mut(place).unwrap()[field] = value;
        app.run("check").refused(&parts);
    }
    let mut app = App::new(chain("trustzone", &["source", "sink"], "aes"));
    app.descriptor["connections"][0]["to_input"] = "numbred".into();
    app.descriptor["modules"][0]["priorty"] = 1.into();
    app.run("check").ended(0, &["\"numbered\"", "\"priority\""]);
}

#[test]
fn yaml_as_people_save_it_gives_the_same_graph_and_names_stay_text() {
    let app = App::new(chain("sim", &["a", "b\"]"], "spongent"));
    let graph = app.run("graph").succeeded().to_owned();
    assert!(
        graph.contains(r#"m1 [shape=box label="b\"]"]"#) && graph.contains("m0 -> m1"),
        "{graph}"
    );
    let yaml = "\u{feff}# Mine\r\nnodes:\r\n- {type: SIM, name: a_node, host: 127.0.0.1, reactive_port: '1'}\r\n\
        - {type: sim, name: 'b\"]_node', host: 127.0.0.1, reactive_port: 2}\r\n\r\n\
        modules:\r\n- type: sim\r\n  name: a\r\n  node: a_node\r\n- {type: sgx, name: 'b\"]', node: 'b\"]_node'}\r\n\
        connections:\r\n- {from_module: a, from_output: numbers, to_module: 'b\"]', to_input: numbered, encryption: SPONGENT}\r\n";
    fs::write(app.path("app.yaml"), yaml).unwrap();
    assert_eq!(app.samovar("events graph app.yaml").ran().succeeded(), graph);
    for (text, why) in
        [("{\"nodes\": [", "line 1"), ("nodes: [\n", "YAML"), ("hello", "no descriptor")]
    {
        fs::write(app.path("app.yaml"), text).unwrap();
        app.samovar("events check app.yaml").ran().refused(&[why]);
    }
}

#[test]
fn yamls_words_for_yes_and_no_are_names_except_where_a_flag_is_wanted() {
    let app = App::new(json!({}));
    let graph = |direct: &str| {
        let yaml = format!(
            "nodes: [{{name: n, type: sim, host: localhost, reactive_port: 0}}]\n\
             modules: [{{name: no, type: sim, node: n, folder: x}}]\n\
             connections: [{{name: y, direct: {direct}, to_module: no, to_input: on, encryption: aes}}]"
        );
        fs::write(app.path("app.yaml"), yaml).unwrap();
        app.samovar("events graph app.yaml").ran()
    };
    let plain = graph("true");
    for part in ["\"n (sim)\"", "label=\"no\"", "label=\"on\""] {
        assert!(plain.succeeded().contains(part), "{}", plain.stdout);
    }
    assert!(["Yes", "on"].iter().all(|it| graph(it).succeeded() == plain.stdout));
    graph("no").refused(&["connections[0]", "missing"]);
    graph("maybe").refused(&["connections[0].direct", "true or false"]);
}

#[test]
fn a_json_file_is_never_said_to_be_yaml() {
    let app = App::new(json!({}));
    fs::write(app.path("app.JSON"), "\"nodes\": [],\n}").unwrap();
    app.samovar("events check app.JSON").ran().refused(&["mend the JSON"]);
}

#[test]
fn a_built_in_module_never_stands_in_for_one_whose_workspace_was_forgotten() {
    let mut app = App::new(chain("native", &["gateway", "button"], "aes"));
    app.descriptor["modules"][0]["folder"] = "gateway".into();
    app.run("deploy").refused(&["if gateway is your own module", "--workspace", "no output"]);
    app.descriptor["modules"][1]["folder"] = "button".into();
    assert_eq!(app.run("check").ended(0, &[]).stderr, "");
    app.descriptor["connections"] = json!([]);
    app.run("deploy").refused(&["give the --workspace that holds button"]);

    app.descriptor["modules"].as_array_mut().unwrap().pop();
    app.run("build").succeeded();
    write_files(&app.path("src/gateway"), &[("Cargo.toml", "# samovar-events-sdk\n[")]);
    app.run("deploy").refused(&["may be yours or the built-in one", "--workspace ./src"]);
    app.run("build --workspace scr").refused(&["no folder scr"]);
    // The workspace holds for the commands that follow.
    for verb in ["build --workspace src", "build"] {
        app.run(verb).ended(1, &["gateway does not build"]);
    }
    app.run("build --workspace .").succeeded();
}
