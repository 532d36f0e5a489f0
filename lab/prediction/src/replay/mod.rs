//! Replays excerpts on a model of the hardware's core and memory.

mod branches;
mod footprint;
mod locality;
mod paging;
mod pipeline;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use samovar_host::cost::Terms;
use samovar_host::observe::excerpts::{Excerpt, Recording};
use samovar_image::code::{Mnemonic, Operation};

use crate::estimate::Estimate;
use pipeline::Setting;

/// How far off a footprint may be, as a factor.
const FOOTPRINT_ERROR: f64 = 1.4;

/// An excerpt that has a PAUSE among its first so many instructions began in a spin.
const SPIN_LOOP: usize = 8;

/// One instruction of an excerpt, decoded.
#[derive(Clone, Copy)]
struct Executed<'a> {
    operation: &'a Operation,
    addresses: [u64; 2],
}

/// How the time that one excerpt stands for would change on hardware.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    /// That time, in nanoseconds.
    pub weight: f64,
    /// What the store-bypass mitigation multiplies it by.
    pub mitigation: f64,
    /// What enclave memory then multiplies it by.
    pub memory: Estimate,
    /// Page faults for each nanosecond under the mitigation.
    pub faults: Estimate,
    /// Whether the thread was spinning for a lock.
    pub spins: bool,
}

/// Replays all of one enclave's excerpts.
pub(crate) fn all(recording: &Recording, terms: &Terms) -> Vec<Outcome> {
    let mut operations = HashMap::new();
    for (&at, code) in recording.excerpts.iter().flat_map(|it| &it.code) {
        operations.entry(at).or_insert_with(|| Operation::decode(code, at));
    }
    let runs: Vec<_> = recording.excerpts.iter().map(|it| executed(it, &operations)).collect();
    let (touches, mistakes) = (locality::touches(&runs), branches::mistakes(&runs));
    let is_paged = paging::may_page(&runs, &recording.totals.heap, terms);

    let replay = |(index, excerpt): (usize, &Excerpt)| {
        let (run, touches) = (&runs[index], &touches[index]);
        let start = run.iter().take(SPIN_LOOP);
        let spins =
            start.map(|it| it.operation.instruction.mnemonic()).any(|it| it == Mnemonic::Pause);
        let time =
            |setting| pipeline::nanoseconds(run, touches, &mistakes[index], &terms.memory, setting);
        let mitigated = time(Setting::MITIGATED);
        let slowdown = |footprint_times| {
            let setting = Setting { footprint_times, ..Setting::MITIGATED };
            Some(time(Setting { is_enclave: true, ..setting })? / time(setting)?)
        };
        let [memory, less, more] =
            [1.0, FOOTPRINT_ERROR.recip(), FOOTPRINT_ERROR].map(|it| slowdown(it).unwrap_or(1.0));
        let timed = &touches[pipeline::warm_up(run.len())..];
        let faults = match mitigated {
            _ if !is_paged => Estimate::exact(0.0),
            Some(time) => paging::faults(timed.as_flattened(), terms).map(|it| it / time),
            None if excerpt.ends_in_long_move => paging::rate_of_copying(touches, terms),
            None => Estimate::exact(0.0),
        };
        Outcome {
            weight: excerpt.weight as f64,
            mitigation: mitigated
                .zip(time(Setting::NATIVE))
                .map_or(1.0, |(with, without)| with / without),
            memory: Estimate::new(memory, less.min(more), less.max(more)),
            faults,
            spins,
        }
    };
    recording.excerpts.iter().enumerate().map(replay).collect()
}

fn executed<'a>(
    excerpt: &Excerpt,
    operations: &'a HashMap<u64, Option<Operation>>,
) -> Vec<Executed<'a>> {
    let steps = excerpt.steps.iter();
    steps
        .map_while(|step| {
            Some(Executed {
                operation: operations.get(&step.at)?.as_ref()?,
                addresses: step.addresses,
            })
        })
        .collect()
}
