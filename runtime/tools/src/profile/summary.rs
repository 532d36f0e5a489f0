//! The findings of one run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use samovar_host::Backend;
use samovar_host::cost::{CostModel, unpadded_round_trip};
use samovar_host::observe::{Observation, Tally};
use samovar_image::Image;
use serde::Serialize;

use super::stacks::{Named, Names, name_sites};
use super::time::{Slice, Time, slices};
use super::{Advice, advice};

/// Where an enclave's time went. Times are in seconds and added up over threads.
#[derive(Serialize)]
pub struct Profile {
    /// `sim` or `sgx`.
    pub backend: &'static str,
    /// Where the cost of a transition comes from.
    pub cost_model: CostModel,
    /// Measured: the processor time of its threads, in the enclave and in the host.
    pub measured_seconds: f64,
    /// Modelled: what all the transitions would take on hardware.
    pub modelled_transition_seconds: f64,
    /// Modelled: their part of the run on hardware, from 0 to 1.
    pub modelled_transition_share: f64,
    /// Measured: where the processor time went.
    pub time: Time,
    /// All exits.
    pub total: Exits,
    /// Exits by usercall, most first.
    pub by_usercall: Vec<Exits>,
    /// Exits by the function that caused them, most first.
    pub by_function: Vec<Exits>,
    /// Waits for other threads, longest first.
    pub waits: Vec<Wait>,
    /// Peaks against what was configured.
    pub memory: Memory,
    /// What to change, the largest saving first.
    pub advice: Vec<Advice>,
    #[serde(skip)]
    pub(crate) sites: Vec<Named>,
    #[serde(skip)]
    pub(crate) slices: Vec<Slice>,
}

/// A group of exits.
#[derive(Debug, Serialize)]
pub struct Exits {
    /// The usercall or the function.
    pub name: String,
    /// How many.
    pub exits: u64,
    /// Bytes copied into the enclave.
    pub bytes_in: u64,
    /// Bytes copied out of it.
    pub bytes_out: u64,
    /// Measured: the host's time in serving them, blocking included.
    pub host_seconds: f64,
    /// Modelled: their transitions on hardware.
    pub modelled_seconds: f64,
}

/// The times that one function waited for other threads.
#[derive(Debug, Serialize)]
pub struct Wait {
    /// The function.
    pub function: String,
    /// `lock`, `condition`, `barrier`, `channel`, `join` or `other`.
    pub on: &'static str,
    /// How often.
    pub waits: u64,
    /// Measured: for how long in all.
    pub seconds: f64,
}

/// Bytes and threads, at their peak and as configured. Hardware hides the peaks of memory.
#[derive(Debug, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Memory {
    pub peak_heap: Option<u64>,
    pub heap_size: u64,
    pub peak_stack: Option<u64>,
    pub stack_size: u64,
    pub threads_used: usize,
    pub threads: usize,
}

impl Profile {
    /// Analyses a run that was watched on `backend` with no padding.
    pub fn new(seen: &Observation, image: &Image, backend: Backend, cost_model: CostModel) -> Self {
        let (trace, round_trip) = (&seen.trace, cost_model.round_trip().as_secs_f64());
        let mut names = Names::new(image);
        let sites = name_sites(trace, &mut names);
        let slices = slices(trace, image, &mut names, &sites);
        let ranked = |key: fn(&Named) -> &str| {
            let groups = group(&sites, key).into_iter();
            let mut groups: Vec<_> =
                groups.map(|(name, tally)| Exits::new(name, tally, round_trip)).collect();
            groups.sort_by_key(|group| Reverse(group.exits));
            groups
        };
        let total = Exits::new(
            "all",
            group(&sites, |_| ()).into_values().next().unwrap_or_default(),
            round_trip,
        );

        let measured_seconds = trace.working.as_secs_f64();
        // The measured time holds each transition once already, at this back end's own price.
        let paid = match backend {
            Backend::Sim => unpadded_round_trip().as_secs_f64() * total.exits as f64,
            Backend::Sgx => total.modelled_seconds,
        };
        let on_hardware = (measured_seconds - paid).max(0.0) + total.modelled_seconds;

        let memory = Memory {
            peak_heap: trace.peak_heap,
            heap_size: image.heap_size(),
            peak_stack: trace.peak_stack,
            stack_size: image.stack_size(),
            threads_used: trace.threads_used,
            threads: image.threads().len(),
        };
        Self {
            backend: backend.name(),
            cost_model: cost_model.without_terms(),
            measured_seconds,
            modelled_transition_seconds: total.modelled_seconds,
            modelled_transition_share: if total.exits == 0 {
                0.0
            } else {
                total.modelled_seconds / on_hardware
            },
            total,
            by_usercall: ranked(|site| site.usercall.name()),
            by_function: ranked(|site| site.stack.caller()),
            waits: waits(&sites),
            advice: advice::advise(&sites, &slices, round_trip, &memory, image),
            time: Time::new(trace, &slices),
            memory,
            sites,
            slices,
        }
    }
}

impl Exits {
    fn new(name: &str, tally: Tally, round_trip: f64) -> Self {
        Self {
            name: name.into(),
            exits: tally.count,
            bytes_in: tally.bytes_in,
            bytes_out: tally.bytes_out,
            host_seconds: tally.in_host.as_secs_f64(),
            modelled_seconds: tally.count as f64 * round_trip,
        }
    }
}

fn waits(sites: &[Named]) -> Vec<Wait> {
    let groups = group(sites.iter().filter(|site| site.parks), |site| {
        (site.stack.caller(), site.stack.awaited())
    });
    let mut waits: Vec<_> = (groups.into_iter())
        .map(|((function, on), tally)| Wait {
            function: function.into(),
            on,
            waits: tally.count,
            seconds: tally.in_host.as_secs_f64(),
        })
        .collect();
    waits.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
    waits
}

/// Adds up the sites that have the same key.
pub(crate) fn group<'a, K: Ord>(
    sites: impl IntoIterator<Item = &'a Named>,
    key: impl Fn(&'a Named) -> K,
) -> BTreeMap<K, Tally> {
    let mut groups = BTreeMap::<K, Tally>::new();
    for site in sites {
        *groups.entry(key(site)).or_default() += site.tally;
    }
    groups
}
