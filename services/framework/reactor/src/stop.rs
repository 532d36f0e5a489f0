//! SIGTERM and SIGINT.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::shared::{Shared, fatal, spawn};

const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) fn on_signals(shared: Arc<Shared>) -> io::Result<()> {
    let mut signals = Signals::new([SIGTERM, SIGINT])?;
    spawn("signals", move || {
        let mut signals = signals.forever();
        signals.next();
        shared.stop();
        let _ = spawn("deadline", || {
            std::thread::sleep(PATIENCE);
            fatal(
                "the service did not stop in time, and was ended; what it acknowledged is stored",
            );
        });
        // A second signal is a person's way to insist. A server that another program has started
        // gets several when that dies, as Linux sends one for each of the parent's threads.
        if signals.any(|_| shared.settings.announce.is_none()) {
            fatal("ended by a second signal; what the service acknowledged is stored");
        }
    })
}
