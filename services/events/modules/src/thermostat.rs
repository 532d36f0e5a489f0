//! The switch of a heater.

use samovar_events_sdk::{Interface, Module, OldState, Outputs};

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Thermostat(bool);

impl Module for Thermostat {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[("set_heating", Self::set)],
        outputs: &["send_heating_state"],
        ..Interface::NONE
    };

    /// Its twin in C, for Sancus, saves the same fields.
    fn upgrade(old: OldState) -> Option<Self> {
        old.read_shapeless()
    }
}

impl Thermostat {
    fn set(&mut self, flag: &[u8], out: &mut Outputs) {
        self.0 = crate::is_on(flag);
        out.send("send_heating_state", &crate::flag(self.0));
    }
}
