//! The driver of one LED, which only the one module that it is granted to can switch. No node here
//! has a real LED, so it says what the LED would show.

use samovar_events_sdk::{Interface, Module, OldState, Outputs};

/// Whether the LED is lit, once the deployer has initialised it.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct LedDriver(Option<bool>);

impl Module for LedDriver {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[
            ("init_led", |it, _, out| it.show(Some(it.0.unwrap_or(false)), out)),
            ("toggle_led", |it, _, out| it.show(it.0.map(|lit| !lit), out)),
            ("update_led", |it, flag, out| it.show(it.0.map(|_| crate::is_on(flag)), out)),
        ],
        outputs: &["send_led_state"],
        entries: &[("read_led", |it, _, _| crate::flag(it.0 == Some(true)).into())],
        exclusive: &["toggle_led", "update_led"],
        ..Interface::NONE
    };

    /// Its twin in C, for Sancus, saves the same fields.
    fn upgrade(old: OldState) -> Option<Self> {
        old.read_shapeless()
    }
}

impl LedDriver {
    fn show(&mut self, lit: Option<bool>, out: &mut Outputs) {
        self.0 = lit;
        lit.inspect(|&lit| out.send("send_led_state", &crate::flag(lit)));
    }
}
