//! The messages that go first, and are not measured.

use std::time::{Duration, Instant};

use samovar_command::Result;
use samovar_meter::is_steady;

use crate::client::{Clients, Interrupt, Load};

const DIVISOR: usize = 10;
/// Long enough for a compiler in the background to show.
const ROUND: Duration = Duration::from_millis(500);
/// A compiler's gains come in steps, so one round without any is not enough.
const STEADY_ROUNDS: usize = 4;
const LONGEST: Duration = Duration::from_secs(120);

pub(super) const UNSTEADY: &str =
    "it was still getting faster when its warm-up ended; use a quieter machine";

/// A tenth as many messages as `load`.
pub(super) fn briefly(clients: &mut Clients, load: Load, interrupt: Interrupt<'_>) -> Result<()> {
    clients.run(Load { messages: load.messages / DIVISOR, ..load }, interrupt)?.success()
}

/// Rounds of such a load, unpaced, until they get no faster. Returns whether that happened.
pub(super) fn until_steady(
    clients: &mut Clients,
    load: Load,
    interrupt: Interrupt<'_>,
) -> Result<bool> {
    let depth = if load.rate.is_some() { 1 } else { load.depth };
    // Whole, if it is small, so that every client takes part.
    let load = Load { messages: load.messages.min(50_000), depth, rate: None };
    repeat_until_steady(|| interrupt().and_then(|()| clients.run(load, interrupt)?.success()))
}

/// Rounds of any work, until they get no faster. Returns whether that happened.
pub(super) fn repeat_until_steady(mut work: impl FnMut() -> Result<()>) -> Result<bool> {
    let (started, mut costs, mut steady) = (Instant::now(), Vec::new(), 0);
    while steady < STEADY_ROUNDS && started.elapsed() < LONGEST {
        let (round, mut loads) = (Instant::now(), 0);
        while round.elapsed() < ROUND {
            work()?;
            loads += 1;
        }
        costs.push(round.elapsed().as_secs_f64() / f64::from(loads));
        steady = if is_steady(&costs) { steady + 1 } else { 0 };
    }
    Ok(steady == STEADY_ROUNDS)
}
