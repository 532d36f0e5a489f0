//! A button, which the deployer presses by calling its entry.

use samovar_events_sdk::{Interface, Module, Outputs};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct Button;

impl Module for Button {
    const INTERFACE: Interface<Self> =
        Interface { entries: &[("press", Self::press)], outputs: &["pressed"], ..Interface::NONE };
}

impl Button {
    /// Sends the argument on as the event, or else the byte 1.
    fn press(&mut self, argument: &[u8], out: &mut Outputs) -> Vec<u8> {
        out.send("pressed", if argument.is_empty() { &[1] } else { argument });
        Vec::new()
    }
}

samovar_events_sdk::program!(Button);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_press_sends_one_event() {
        let mut out = Outputs::default();
        Button.press(&[], &mut out);
        Button.press(&[5], &mut out);
        assert_eq!(out.sent("pressed"), [[1], [5]]);
    }
}
