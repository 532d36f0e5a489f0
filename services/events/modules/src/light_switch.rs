//! A light switch.

use samovar_events_sdk::{Interface, Module, OldState, Outputs};

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct LightSwitch(bool);

impl Module for LightSwitch {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[("set_switch", Self::set)],
        outputs: &["send_switch_state"],
        ..Interface::NONE
    };

    /// Its twin in C, for Sancus, saves the same fields.
    fn upgrade(old: OldState) -> Option<Self> {
        old.read_shapeless()
    }
}

impl LightSwitch {
    fn set(&mut self, flag: &[u8], out: &mut Outputs) {
        self.0 = crate::is_on(flag);
        out.send("send_switch_state", &crate::flag(self.0));
    }
}
