//! Adds up the events that it takes.

use samovar_events_sdk::{Interface, Module, Outputs};
use serde::{Deserialize, Serialize};

/// The module's state. An update hands these fields to the new build.
#[derive(Default, Serialize, Deserialize)]
struct Tally {
    total: u32,
}

impl Module for Tally {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[("add", Self::add)],
        entries: &[("report", Self::report)],
        ..Interface::NONE
    };
}

impl Tally {
    fn add(&mut self, event: &[u8], _out: &mut Outputs) {
        let amount = event.first().copied().unwrap_or(0);
        self.total = self.total.saturating_add(amount.into());
        // The host reads what a module prints, so only a debug build prints this.
        #[cfg(debug_assertions)]
        println!("the total is {}", self.total);
    }

    fn report(&mut self, _argument: &[u8], _out: &mut Outputs) -> Vec<u8> {
        self.total.to_be_bytes().into()
    }
}

samovar_events_sdk::program!(Tally);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_adds_the_events_up() {
        let (mut tally, mut out) = (Tally::default(), Outputs::default());
        tally.add(&[1], &mut out);
        tally.add(&[5], &mut out);
        assert_eq!(tally.total, 6);
    }
}
