//! The smart home's page, in a browser.

use serde_json::{Value, json};

use super::app::{App, children, started};
use super::browser::Browser;
use super::recovery::signal;
use crate::support::{Background, Run, installed};

struct Home {
    browser: Browser,
    demo: Background,
    address: String,
    app: App,
}

impl Home {
    fn open() -> Option<Self> {
        installed("chromium").then_some(())?;
        let app = App::new(Value::Null);
        let (demo, text) = started(&mut app.samovar("events demo . --port 0"), "is up");
        let address = text.lines().find_map(|it| it.strip_prefix("address: ")).unwrap().to_owned();
        let mut browser = Browser::open(&address);
        browser.wait_for("state", |it| it == "Live");
        Some(Self { browser, demo, address, app })
    }

    /// The process of the first module on the descriptor's node at this place.
    fn module_on(&self, node: usize) -> String {
        children(&children(&self.demo.0.id().to_string())[node]).swap_remove(0)
    }
}

const IS_STALE: &str = "document.body.classList.contains('stale')";

#[test]
fn the_page_shows_the_switch_the_leds_and_the_temperature_live() {
    let Some(Home { browser, demo, .. }) = &mut Home::open() else { return };
    for (switch, led) in [("On", "LED lit"), ("Off", "LED dark")] {
        browser.click("toggle-switch");
        browser.wait_for("switch", |it| it == switch);
        browser.wait_for("switch-led-text", |it| it == led);
    }
    let degrees = |text: &str| text.trim_end_matches(" °C").parse::<f32>().unwrap();
    browser.wait_for("temperature", |it| degrees(it) > 10.0);
    browser.type_into("desired", "27.5");
    browser.click("set");
    browser.wait_for("heating", |it| it == "Heater on, keeping 27.5 °C");
    browser.wait_for("heating-led-text", |it| it == "LED lit");
    let first = degrees(&browser.wait_for("temperature", |_| true));
    browser.wait_for("temperature", |it| degrees(it) > first);

    // Each choice means the same whatever the heater is doing, and none loses the temperature.
    for (mode, shown) in
        [("on", "on, by hand"), ("off", "off, by hand"), ("thermostat", "on, keeping 27.5 °C")]
    {
        browser.click(&format!("mode-{mode}"));
        browser.wait_for("heating", |it| it == format!("Heater {shown}"));
        browser.evaluate("window.isOld = true; location.reload()");
        browser.wait_until(&format!(
            "!window.isOld && document.getElementById('mode-{mode}').checked && document.getElementById('desired').value == 27.5"
        ));
    }
    browser.wait_for("modules", |it| it.contains("gatewayrunningsimulated SGX, unprotected"));
    let foreign = "performance.getEntriesByType('resource').filter(it => !it.name.startsWith(location.origin)).length";
    assert_eq!(
        (browser.evaluate(foreign), browser.evaluate("location.hash")),
        (json!(0), json!(""))
    );

    signal("-INT", &demo.0.id().to_string());
    assert_eq!(demo.status(), 0);
    browser.wait_for("state", |it| it.contains("cannot be reached"));
    browser.wait_until(IS_STALE);
}

#[test]
fn each_mistake_in_a_token_has_its_own_message_and_many_tabs_stay_live() {
    let Some(Home { browser, address, .. }) = &mut Home::open() else { return };
    let (site, token) = address.split_once('#').unwrap();
    browser.open_tab(site);
    browser.wait_for("state", |it| it.starts_with("Give the token"));
    for (fragment, said) in [
        ("wrong", "is wrong"),
        ("t%C3%A9%E2%82%AC", "a character"),
        ("abc%", "is wrong"),
        (token, "Live"),
    ] {
        browser.go_to(&format!("{site}#{fragment}"));
        browser.wait_for("state", |it| it.contains(said));
    }
    browser.open_tab(&format!("{address}%"));
    browser.wait_for("state", |it| it.contains("is wrong"));
    browser.type_into("token", &format!("“{token}” "));
    browser.evaluate("document.getElementById('login').requestSubmit()");
    browser.wait_for("state", |it| it == "Live");

    for _ in 0..6 {
        browser.open_tab(address);
        browser.wait_for("state", |it| it == "Live");
    }
    browser.click("toggle-switch");
    browser.wait_for("switch", |it| it == "On");
}

#[test]
fn the_page_is_not_live_while_anything_hangs_and_comes_back_with_a_new_certificate() {
    let Some(mut home) = Home::open() else { return };
    let (web, switch) = (home.module_on(0), home.module_on(2));
    let browser = &mut home.browser;
    browser.click("toggle-switch");
    browser.wait_for("switch-led-text", |it| it == "LED lit");

    signal("-STOP", &switch);
    browser.wait_for("state", |it| it.contains("light_switch does not answer"));
    browser.wait_until(IS_STALE);
    signal("-KILL", &switch);
    browser.wait_for("state", |it| it == "Live");

    signal("-STOP", &web);
    browser.click("toggle-switch");
    browser.wait_for("state", |it| it.contains("the home does not answer"));
    browser.evaluate("post('/enable-switch', {enable: true})");
    browser.wait_for("fault", |it| it.contains("not confirmed"));
    signal("-CONT", &web);
    browser.wait_for("state", |it| it == "Live");
    browser.click("mode-on");
    browser.wait_for("fault", str::is_empty);
    browser.wait_for("heating-led-text", |it| it == "LED lit");

    for is_update in [false, true] {
        match is_update {
            false => signal("-KILL", &web),
            true => _ = home.app.samovar("events update --module web home.yaml").ran().succeeded(),
        }
        browser.wait_until("!document.getElementById('renewal').hidden");
        crate::support::eventually("the server", || {
            let port = home.app.samovar("events call --module web --entry port home.yaml").ran();
            (port.status == 0 && port.stdout != "0000\n").then_some(())
        });
        browser.click("reload");
        browser.accept_certificate();
        browser.wait_for("state", |it| it == "Live");
        browser.wait_for("heating-led-text", |it| it == "LED lit");
    }
}
