//! The home's web server, whose HTTPS ends in the enclave.

pub mod http;
mod server;

use samovar_events_sdk::{Interface, Module, Outputs};
use samovar_service::Time;
use serde_json::{Value, json};
use zeroize::Zeroizing;

pub use server::serve;

const NO_STATUS: &str = r#"{"desired_temp":0.00,"actual_temp":0.00,"auto_heating":false,"heating_on":false,"switch_on":false}"#;

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Web {
    /// Set once, by the deployer.
    port: Option<u16>,
    token: Zeroizing<Vec<u8>>,
    status: Option<String>,
    /// That of the heating, and that of the switch, once their drivers have spoken.
    leds: [Option<bool>; 2],
    /// This instance's, in PEM. Its key does not leave it, so a successor has another.
    #[serde(skip)]
    certificate: String,
    #[serde(skip)]
    has_news: bool,
    #[serde(skip)]
    status_heard: Heard,
    /// The deployer's last report of each module's health.
    #[serde(skip)]
    modules: Value,
    #[serde(skip)]
    modules_heard: Heard,
}

/// When something came, by the host's clock.
#[derive(Clone, Copy, Default)]
enum Heard {
    #[default]
    Never,
    JustNow,
    At(Time),
}

impl Heard {
    /// Returns its age in seconds, and fixes the time of what has just come.
    fn age(&mut self, now: Time) -> Option<u64> {
        if let Self::JustNow = self {
            *self = Self::At(now);
        }
        if let Self::At(then) = self {
            Some(now.seconds().saturating_sub(then.seconds()))
        } else {
            None
        }
    }
}

impl Module for Web {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[
            ("set_status", Self::set_status),
            ("set_heating_led", |it, flag, _| it.set_led(0, flag)),
            ("set_switch_led", |it, flag, _| it.set_led(1, flag)),
        ],
        outputs: &["set_desired_temp", "enable_heating", "enable_switch"],
        handlers: &[("init_server", Self::init_server)],
        entries: &[
            ("port", |it, _, _| it.port.unwrap_or(0).to_be_bytes().into()),
            ("take_health", Self::take_health),
        ],
        ..Interface::NONE
    };
}

impl Web {
    /// Takes a port and a token once, and gives the certificate once it has them.
    fn init_server(&mut self, argument: &[u8], _: &mut Outputs) -> Vec<u8> {
        if let (None, [high, low, token @ ..]) = (self.port, argument)
            && !token.is_empty()
        {
            (self.port, self.token) =
                (Some(u16::from_be_bytes([*high, *low])), token.to_vec().into());
        }
        self.port.map(|_| self.certificate.clone().into_bytes()).unwrap_or_default()
    }

    fn set_status(&mut self, status: &[u8], _: &mut Outputs) {
        let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(status).is_ok();
        if let Some(status) = str::from_utf8(status).ok().filter(|_| is_json) {
            (self.status, self.has_news) = (Some(status.replace(['\n', '\r'], " ")), true);
            self.status_heard = Heard::JustNow;
        }
    }

    fn take_health(&mut self, report: &[u8], _: &mut Outputs) -> Vec<u8> {
        (self.modules, self.modules_heard) =
            (serde_json::from_slice(report).unwrap_or_default(), Heard::JustNow);
        Vec::new()
    }

    fn ages(&mut self, now: Time) -> [Option<u64>; 2] {
        [self.status_heard.age(now), self.modules_heard.age(now)]
    }

    /// The answer to `/overview`.
    fn overview(&mut self, now: Time) -> String {
        let [status_age, modules_age] = self.ages(now);
        let status = self.status.as_deref().and_then(|it| serde_json::from_str::<Value>(it).ok());
        json!({"status": status, "status_age": status_age, "leds": self.leds, "modules": self.modules, "modules_age": modules_age}).to_string()
    }

    fn set_led(&mut self, led: usize, flag: &[u8]) {
        (self.leds[led], self.has_news) = (Some(crate::is_on(flag)), true);
    }

    fn status(&self) -> &str {
        self.status.as_deref().unwrap_or(NO_STATUS)
    }

    /// One line of `/watch`.
    fn news(&self) -> String {
        format!("{{\"status\":{},\"leds\":{}}}\n", self.status(), json!(self.leds))
    }
}
