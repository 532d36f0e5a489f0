//! The smart home: its API and its LEDs.

use std::process::Command;

use serde_json::json;

use super::app::{App, started};
use crate::support::{Run, eventually, installed};

/// The status code and the body, from a client that checks the certificate in the folder.
pub fn fetch(
    app: &App,
    port: u16,
    token: &str,
    path: &str,
    body: Option<&str>,
) -> (String, String) {
    let mut curl = Command::new("curl");
    curl.args([
        "--silent",
        "--show-error",
        "--noproxy",
        "*",
        "--write-out",
        "%{http_code}",
        "--cacert",
    ])
    .arg(app.path("certificate.pem"));
    curl.args([
        "--header",
        &format!("Authorization: Bearer {token}"),
        &format!("https://127.0.0.1:{port}{path}"),
    ]);
    let mut text =
        curl.args(body.iter().flat_map(|it| ["--data", it])).ran().succeeded().to_owned();
    (text.split_off(text.len() - 3), text)
}

#[test]
fn the_originals_home_serves_the_originals_api_and_grants_each_led_once() {
    let Some(mut app) = App::originals_home().filter(|_| installed("curl")) else { return };
    let _up = started(&mut app.command("up --on sim"), "is up");
    app.run(&format!(
        "request --connection init-server --arg 0000{} --out certificate.pem",
        hex::encode("secret")
    ))
    .succeeded();
    let port = eventually("the port", || {
        u16::try_from(app.number("web", "port")).ok().filter(|it| *it > 0)
    });
    let ask = |path, body| fetch(&app, port, "secret", path, body);
    let shows = |part: &str| {
        eventually(part, || Some(ask("/get-status", None).1).filter(|it| it.contains(part)))
    };

    assert_eq!(
        [fetch(&app, port, "", "/", None).0, fetch(&app, port, "secreT", "/get-status", None).0],
        ["200", "401"]
    );
    let bad = [
        ask("/enable-switch", Some("{\"enable\": 1}")),
        ask("/set-desired-temp", Some("{\"temp\": 1e300}")),
        ask("/x", None),
    ];
    assert_eq!(bad.map(|it| it.0), ["400", "400", "404"]);
    assert_eq!(ask("/enable-switch", Some("{\"enable\": true}")).0, "200");
    assert_eq!(shows("\"switch_on\":true").len(), 97);
    assert_eq!(app.number("led_driver_3", "read_led"), 0, "it is not initialised");
    app.run("output --connection init-led-2 --arg 0000").succeeded();
    app.run("call --module sensor --entry read_from_sensor").succeeded();
    ask("/set-desired-temp", Some("{\"temp\": 18.5}"));
    shows("\"desired_temp\":18.50,\"actual_temp\":17.90,\"auto_heating\":true");
    app.run("call --module gateway --entry check_heater").succeeded();
    shows("\"heating_on\":true");
    eventually("the LED", || (app.number("led_driver_2", "read_led") != 0).then_some(()));

    let thief = json!({"from_module": "light_switch", "from_output": "send_switch_state", "to_module": "led_driver_2", "to_input": "toggle_led", "encryption": "spongent"});
    app.descriptor["connections"].as_array_mut().unwrap().push(thief);
    app.run("connect").ended(1, &["toggle_led is granted to another connection"]);
    fetch(&app, port, "secret", "/enable-switch", Some("{\"enable\": false}"));
    eventually("the switch", || {
        fetch(&app, port, "secret", "/get-status", None)
            .1
            .contains("\"switch_on\":false")
            .then_some(())
    });
    assert_ne!(app.number("led_driver_2", "read_led"), 0);
}
